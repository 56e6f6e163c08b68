# SPDX-License-Identifier: GPL-2.0-or-later

i386_system_ss.add(when: 'CONFIG_TCG', if_true: files(
  'aperf.c',
  'counter.c',
  'hooks.c',
  'lbr.c',
  'target.c',
))
