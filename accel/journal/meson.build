# SPDX-License-Identifier: GPL-2.0-or-later

# A file calls only the files that are listed before it.
system_ss.add(when: 'CONFIG_TCG', if_true: files(
  'file.c',
  'entries.c',
  'follow.c',
  'translate.c',
  'setup.c',
))
specific_ss.add(when: ['CONFIG_SYSTEM_ONLY', 'CONFIG_TCG'],
                if_true: files('request.c'))
