# SPDX-License-Identifier: GPL-2.0-or-later

needs = [vm, protocol]
sources = files(
  'boot.c',
  'ctl-client.c',
  'ctl-server.c',
  'lockstep.c',
  'outcome.c',
  'perf-control.c',
  'request.c',
  'schedule.c',
  'session.c',
  'signals.c',
  'stored-dates.c',
  'streams.c',
  'terminal.c',
  'watchdog.c',
)
