# SPDX-License-Identifier: GPL-2.0-or-later

needs = [glib, declare_dependency(include_directories: ['..', '../..'])]
c_args = [
  '-DPERFVM_CHECKOUT="@0@"'.format(meson.project_source_root()),
  '-DPERFVM_DATA_FROM_BINDIR="../@0@"'.format(data_directory),
]
sources = files(
  'cache.c',
  'error.c',
  'loop.c',
  'output.c',
  'paths.c',
  'place.c',
  'report.c',
)
