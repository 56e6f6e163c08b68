# SPDX-License-Identifier: GPL-2.0-or-later

project(
  'perfvm', 'c',
  version: '0.1.0',
  license: 'GPL-2.0-or-later',
  meson_version: '>=1.0',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized',
                    'warning_level=2'],
)

add_project_arguments(
  '-D_GNU_SOURCE', '-Wmissing-prototypes', '-Wshadow',
  '-Wno-missing-field-initializers', '-Wno-sign-compare',
  '-Wno-unused-parameter',
  '-DPERFVM_VERSION="@0@"'.format(meson.project_version()),
  language: 'c',
)

glib = dependency('glib-2.0', version: '>=2.74')
data_directory = get_option('datadir') / 'perfvm'

arches = []
foreach line : import('fs').read('data/arches.ini').split('\n')
  if line.startswith('[') and not line.contains(' ')
    arches += line.strip('[]')
  endif
endforeach

subdir('protocol')
subdir('launcher')
subdir('packaging')
subdir('tests/end-to-end')
subdir('tests/unit')

# These fill the cache, which the launcher otherwise does on demand.
foreach arch : arches
  provision = [find_program('provision/make-parts'), '--arch', arch]
  run_target('qemu-' + arch, command: provision + ['qemu', 'firmware'])
  run_target('guest-' + arch, command: provision + ['guest'])
  run_target('bundled-' + arch,
             command: provision + ['--kernel=bundled', 'guest'])
endforeach
