# SPDX-License-Identifier: GPL-2.0-or-later

i386_system_ss.add(when: 'CONFIG_TCG', if_true: files(
  'counters.c',
  'cpu.c',
  'events.c',
  'ibs-sample.c',
  'ibs.c',
  'lbr.c',
  'names.c',
))
