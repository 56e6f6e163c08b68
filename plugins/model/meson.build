# SPDX-License-Identifier: GPL-2.0-or-later

if host_os != 'windows'
  shared_module('perfvm-model',
                files('cache.c', 'config.c', 'hierarchy.c', 'plugin.c',
                      'predictor.c'),
                include_directories: '../../include/qemu',
                gnu_symbol_visibility: 'hidden',
                dependencies: glib)
endif
