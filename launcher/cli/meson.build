# SPDX-License-Identifier: GPL-2.0-or-later

cli_needs = [session]
cli_library = static_library(
  'cli',
  files(
    'control-option.c',
    'die.c',
    'options.c',
    'run.c',
    'shares.c',
    'stat.c',
    'tools.c',
  ),
  dependencies: cli_needs,
)
cli = declare_dependency(link_with: cli_library, dependencies: cli_needs)
