# SPDX-License-Identifier: GPL-2.0-or-later

cli_needs = [session, profiler, dependency('libxxhash')]
cli_library = static_library(
  'cli',
  files(
    'arguments.c',
    'compare-change.c',
    'compare.c',
    'control-option.c',
    'ctl.c',
    'die.c',
    'executable.c',
    'export.c',
    'failure.c',
    'flamegraph.c',
    'harness-command.c',
    'interrupt.c',
    'measure.c',
    'options.c',
    'reader.c',
    'region-options.c',
    'repeatable.c',
    'report.c',
    'run.c',
    'setup-record.c',
    'shares.c',
    'stat.c',
    'stored.c',
    'suite-file.c',
    'suite.c',
    'tools.c',
  ),
  dependencies: cli_needs,
)
cli = declare_dependency(link_with: cli_library, dependencies: cli_needs)
