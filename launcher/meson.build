# SPDX-License-Identifier: GPL-2.0-or-later

# guest/ is cross-compiled for each architecture by scripts/provision.
launcher_library = static_library(
  'launcher',
  files(
    'arch.c',
    'channel/channel.c',
    'channel/frame.c',
    'channel/queue.c',
    'cmdline.c',
    'console.c',
    'debugger.c',
    'options.c',
    'parts.c',
    'qemu.c',
    'report.c',
    'request.c',
    'session.c',
    'terminal.c',
    'watchdog.c',
  ),
  c_args: '-DPERFVM_PROVISIONER="@0@"'.format(provisioner.full_path()),
  dependencies: glib,
)

launcher = declare_dependency(
  link_with: launcher_library,
  include_directories: '.',
  dependencies: glib,
)

executable('perfvm', 'main.c', dependencies: launcher)
