# SPDX-License-Identifier: GPL-2.0-or-later

needs = [util, protocol_constants, json_glib]
sources = files(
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
)
