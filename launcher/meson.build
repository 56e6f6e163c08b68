# SPDX-License-Identifier: GPL-2.0-or-later

libraries = [glib, dependency('json-glib-1.0'), dependency('libxxhash')]

# guest/ is cross-compiled for each architecture by scripts/provision.
launcher_library = static_library(
  'launcher',
  files(
    'cli/options.c',
    'cli/stat.c',
    'cli/tools.c',
    'session/control.c',
    'session/outcome.c',
    'session/remote.c',
    'session/request.c',
    'session/session.c',
    'session/signals.c',
    'session/streams.c',
    'session/terminal.c',
    'session/watchdog.c',
    'util/report.c',
    'vm/arch.c',
    'vm/cmdline.c',
    'vm/console.c',
    'vm/debugger.c',
    'vm/faults.c',
    'vm/monitor.c',
    'vm/parts.c',
    'vm/qemu.c',
    'vm/shares.c',
    'vm/snapshot.c',
    '../protocol/channel.c',
    '../protocol/frame.c',
    '../protocol/perf-command.c',
    '../protocol/queue.c',
  ),
  include_directories: '..',
  c_args: [
    '-DPERFVM_CHECKOUT="@0@"'.format(meson.project_source_root()),
    '-DPERFVM_DATA_FROM_BINDIR="../@0@"'.format(data_directory),
  ],
  dependencies: libraries,
)

launcher = declare_dependency(
  link_with: launcher_library,
  include_directories: ['.', '..'],
  dependencies: libraries,
)

executable('perfvm', 'main.c', dependencies: launcher, install: true,
           c_args: '-DPERFVM_VERSION="@0@"'.format(meson.project_version()))
