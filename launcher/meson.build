# SPDX-License-Identifier: GPL-2.0-or-later

libraries = [glib, dependency('json-glib-1.0'), dependency('libxxhash')]

# guest/ is cross-compiled for each architecture by scripts/provision.
launcher_library = static_library(
  'launcher',
  files(
    'arch.c',
    'channel/channel.c',
    'channel/frame.c',
    'channel/perf-command.c',
    'channel/queue.c',
    'cmdline.c',
    'console.c',
    'control.c',
    'debugger.c',
    'faults.c',
    'monitor.c',
    'options.c',
    'outcome.c',
    'parts.c',
    'qemu.c',
    'remote.c',
    'report.c',
    'request.c',
    'session.c',
    'shares.c',
    'signals.c',
    'snapshot.c',
    'stat.c',
    'streams.c',
    'terminal.c',
    'tools.c',
    'watchdog.c',
  ),
  c_args: [
    '-DPERFVM_CHECKOUT="@0@"'.format(meson.project_source_root()),
    '-DPERFVM_DATA_FROM_BINDIR="../@0@"'.format(data_directory),
  ],
  dependencies: libraries,
)

launcher = declare_dependency(
  link_with: launcher_library,
  include_directories: '.',
  dependencies: libraries,
)

executable('perfvm', 'main.c', dependencies: launcher, install: true,
           c_args: '-DPERFVM_VERSION="@0@"'.format(meson.project_version()))
