# SPDX-License-Identifier: GPL-2.0-or-later

needs = [session, profiler, dependency('libxxhash')]
sources = files(
  'arguments.c',
  'compare-change.c',
  'compare.c',
  'control-option.c',
  'ctl.c',
  'die.c',
  'export.c',
  'flamegraph.c',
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
)
