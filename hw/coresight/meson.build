# SPDX-License-Identifier: GPL-2.0-or-later

system_ss.add(when: ['CONFIG_ARM', 'CONFIG_TCG'], if_true: files(
  'component.c',
  'etm4-flow.c',
  'etm4-packets.c',
  'etm4-registers.c',
  'etm4-resources.c',
  'formatter.c',
  'funnel.c',
  'replicator.c',
  'tmc.c',
  'tmc-etf.c',
  'tmc-etr.c',
))

# This one calls into the CPU.
specific_ss.add(when: ['CONFIG_ARM', 'CONFIG_TCG'], if_true: files('etm.c'))
