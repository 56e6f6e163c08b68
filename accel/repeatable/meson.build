# SPDX-License-Identifier: GPL-2.0-or-later

# A file calls only the files that are listed before it.
system_ss.add(when: 'CONFIG_TCG', if_true: files(
  'clock.c',
  'fingerprint.c',
  'schedule.c',
  'machine.c',
))
