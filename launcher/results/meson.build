# SPDX-License-Identifier: GPL-2.0-or-later

results_needs = [util, json_glib, cc.find_library('m'),
                 declare_dependency(include_directories: '../..')]
results_library = static_library(
  'results',
  files(
    'blame-line.c',
    'blame.c',
    'comparison.c',
    'export.c',
    'flames.c',
    'format-json.c',
    'format-text.c',
    'graph.c',
    'json.c',
    'names.c',
    'output.c',
    'page.c',
    'profile.c',
    'recording.c',
    'result-read.c',
    'result-write.c',
    'result.c',
    'spread.c',
    'stacks.c',
    'summary.c',
    'table.c',
    'text.c',
    'thresholds.c',
    'totals.c',
    'wording.c',
  ),
  dependencies: results_needs,
)
results = declare_dependency(link_with: results_library,
                             dependencies: results_needs)
