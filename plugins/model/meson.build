# SPDX-License-Identifier: GPL-2.0-or-later

if host_os != 'windows'
  shared_module('perfvm-model',
                files('cache.c', 'config.c', 'first-level.c', 'hierarchy.c',
                      'plugin.c', 'predictor.c'),
                include_directories: '../../include/qemu',
                # A miss takes several short calls.
                c_args: cc.get_supported_arguments('-fzero-call-used-regs=skip'),
                gnu_symbol_visibility: 'hidden',
                dependencies: glib)
endif
