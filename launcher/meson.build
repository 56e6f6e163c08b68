# SPDX-License-Identifier: GPL-2.0-or-later

json_glib = dependency('json-glib-1.0')

# Each folder declares a dependency of its own name, on a library and on the
# layers below it. Linked with nothing else, a layer that calls upward fails.
layer_checks = []
foreach layer : ['util', 'results', 'vm', 'session', 'cli']
  subdir(layer)
  layer_checks += shared_library(
    layer + '-alone', link_whole: get_variable(layer + '_library'),
    dependencies: get_variable(layer))
endforeach

executable('perfvm', 'main.c', dependencies: cli, link_depends: layer_checks,
           c_args: '-DPERFVM_VERSION="@0@"'.format(meson.project_version()),
           install: true)
