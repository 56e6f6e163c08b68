# SPDX-License-Identifier: GPL-2.0-or-later

# The guest's init has these files too, so they may use only libc.
protocol_constants = declare_dependency(include_directories: '..')
protocol_library = static_library(
  'protocol', files('channel.c', 'frame.c', 'perf-command.c', 'queue.c'),
  dependencies: protocol_constants,
)
protocol = declare_dependency(link_with: protocol_library,
                              dependencies: protocol_constants)
