# SPDX-License-Identifier: GPL-2.0-or-later

results_needs = [util, json_glib]
results_library = static_library(
  'results',
  files(
    'flames.c',
    'output.c',
    'recording.c',
    'stacks.c',
    'text.c',
    'totals.c',
  ),
  dependencies: results_needs,
)
results = declare_dependency(link_with: results_library,
                             dependencies: results_needs)
