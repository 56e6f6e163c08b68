# SPDX-License-Identifier: GPL-2.0-or-later

vm_needs = [util, protocol_constants, json_glib, dependency('libxxhash')]
vm_library = static_library(
  'vm',
  files(
    'arch.c',
    'cmdline.c',
    'config.c',
    'console.c',
    'debugger.c',
    'faults.c',
    'guard.c',
    'keys.c',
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
