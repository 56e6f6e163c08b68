# SPDX-License-Identifier: GPL-2.0-or-later

session_needs = [vm, protocol]
session_library = static_library(
  'session',
  files(
    'boot.c',
    'ctl-client.c',
    'ctl-server.c',
    'lockstep.c',
    'outcome.c',
    'perf-control.c',
    'request.c',
    'run-name.c',
    'schedule.c',
    'session.c',
    'signals.c',
    'stored-dates.c',
    'streams.c',
    'terminal.c',
    'watchdog.c',
  ),
  dependencies: session_needs,
)
session = declare_dependency(link_with: session_library,
                             dependencies: session_needs)
