# SPDX-License-Identifier: GPL-2.0-or-later

session_needs = [vm, protocol]
session_library = static_library(
  'session',
  files(
    'client.c',
    'control.c',
    'dates.c',
    'lockstep.c',
    'names.c',
    'outcome.c',
    'remote.c',
    'request.c',
    'schedule.c',
    'session.c',
    'signals.c',
    'streams.c',
    'terminal.c',
    'watchdog.c',
  ),
  dependencies: session_needs,
)
session = declare_dependency(link_with: session_library,
                             dependencies: session_needs)
