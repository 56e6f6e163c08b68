# SPDX-License-Identifier: GPL-2.0-or-later

util_needs = [glib, declare_dependency(include_directories: ['..', '../..'])]
util_library = static_library(
  'util',
  files(
    'cache.c',
    'error.c',
    'loop.c',
    'output.c',
    'paths.c',
    'place.c',
    'report.c',
  ),
  c_args: [
    '-DPERFVM_CHECKOUT="@0@"'.format(meson.project_source_root()),
    '-DPERFVM_DATA_FROM_BINDIR="../@0@"'.format(data_directory),
  ],
  dependencies: util_needs,
)
util = declare_dependency(link_with: util_library, dependencies: util_needs)
