# SPDX-License-Identifier: GPL-2.0-or-later

system_ss.add(when: 'CONFIG_CORESIGHT_TRACE_UNIT', if_true: files(
  'etm4-comparators.c',
  'etm4-flow.c',
  'etm4-migration.c',
  'etm4-packets.c',
  'etm4-registers.c',
  'etm4-resources.c',
))
system_ss.add(when: 'CONFIG_CORESIGHT', if_true: files(
  'component.c',
  'formatter.c',
  'funnel.c',
  'replicator.c',
  'tmc.c',
  'tmc-etf.c',
  'tmc-etr.c',
))

# etm.c calls into the Arm CPU, so it is built for each target.
specific_ss.add(when: 'CONFIG_CORESIGHT', if_true: files('etm.c'))
