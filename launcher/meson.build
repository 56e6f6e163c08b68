# SPDX-License-Identifier: GPL-2.0-or-later

cc = meson.get_compiler('c')
json_glib = dependency('json-glib-1.0')

# Each folder sets its `sources`, its `needs` and any `c_args`, and becomes a
# dependency with the folder's name. Each is also linked alone, which fails if
# it calls a layer above.
layer_checks = []
foreach layer : ['util', 'results', 'profiler', 'vm', 'session', 'cli']
  c_args = []
  subdir(layer)
  lib = static_library(layer, sources, c_args: c_args, dependencies: needs)
  set_variable(layer, declare_dependency(link_with: lib, dependencies: needs))
  layer_checks += shared_library(layer + '-alone', link_whole: lib,
                                 dependencies: needs)
endforeach

executable('perfvm', 'main.c', dependencies: cli, link_depends: layer_checks,
           install: true)
