# SPDX-License-Identifier: GPL-2.0-or-later

cc = meson.get_compiler('c')
json_glib = dependency('json-glib-1.0')

# Each folder declares a dependency with its own name, made of its library and
# the layers below. Each is also linked alone, which fails if it calls upward.
layer_checks = []
foreach layer : ['util', 'results', 'profiler', 'vm', 'session', 'cli']
  subdir(layer)
  layer_checks += shared_library(
    layer + '-alone', link_whole: get_variable(layer + '_library'),
    dependencies: get_variable(layer))
endforeach

executable('perfvm', 'main.c', dependencies: cli, link_depends: layer_checks,
           install: true)
