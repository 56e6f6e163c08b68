# SPDX-License-Identifier: GPL-2.0-or-later

cli_needs = [session, results]
cli_library = static_library(
  'cli',
  files(
    'arguments.c',
    'control-option.c',
    'ctl.c',
    'die.c',
    'flamegraph.c',
    'interrupt.c',
    'options.c',
    'reader.c',
    'repeatable.c',
    'report.c',
    'run.c',
    'shares.c',
    'stat.c',
    'tools.c',
  ),
  dependencies: cli_needs,
)
cli = declare_dependency(link_with: cli_library, dependencies: cli_needs)
