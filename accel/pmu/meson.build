# SPDX-License-Identifier: GPL-2.0-or-later

common_ss.add(when: 'CONFIG_TCG', if_true: files(
  'branch-log.c',
  'budget.c',
  'counter.c',
  'engine.c',
  'memory.c',
  'translate.c',
))

system_ss.add(when: 'CONFIG_TCG', if_true: files(
  'delay.c',
  'migration.c',
  'monitor.c',
  'realize.c',
), if_false: files('stubs.c'))

user_ss.add(files('stubs.c'))
