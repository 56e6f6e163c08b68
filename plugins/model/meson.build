# SPDX-License-Identifier: GPL-2.0-or-later

# These hardening options slow down the many short calls that a miss takes.
# The model handles no data of the host's, so it does without them.
unhardened = ['-fzero-call-used-regs=skip',
              '-ftrivial-auto-var-init=uninitialized']

if host_os != 'windows'
  shared_module('perfvm-model',
                files('cache.c', 'coherence.c', 'config.c', 'first-level.c',
                      'hierarchy.c', 'memory.c', 'plugin.c', 'predictor.c',
                      'tlb.c'),
                include_directories: '../../include/qemu',
                c_args: cc.get_supported_arguments(unhardened),
                gnu_symbol_visibility: 'hidden',
                dependencies: glib)
endif
