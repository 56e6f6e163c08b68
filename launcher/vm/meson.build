# SPDX-License-Identifier: GPL-2.0-or-later

vm_needs = [util, protocol_constants, json_glib]
vm_library = static_library(
  'vm',
  files(
    'arch.c',
    'cache-keys.c',
    'cmdline.c',
    'config.c',
    'console.c',
    'debugger.c',
    'faults.c',
    'guard.c',
    'links.c',
    'monitor.c',
    'parts.c',
    'qemu.c',
    'release.c',
    'setup.c',
    'snapshot.c',
  ),
  dependencies: vm_needs,
)
vm = declare_dependency(link_with: vm_library, dependencies: vm_needs)
