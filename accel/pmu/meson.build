# SPDX-License-Identifier: GPL-2.0-or-later

common_ss.add(when: 'CONFIG_TCG', if_true: files(
  'budget.c',
  'cells.c',
  'counter.c',
  'dispatch.c',
  'engine.c',
  'events.c',
  'features.c',
  'host-bypass.c',
  'journal-file.c',
  'journal-gen.c',
  'journal-log.c',
  'journal.c',
  'log.c',
  'memory.c',
  'model.c',
  'pages.c',
  'profile.c',
  'tag.c',
  'tlb.c',
  'translate.c',
))
specific_ss.add(when: ['CONFIG_SYSTEM_ONLY', 'CONFIG_TCG'],
                if_true: files('journal-request.c'))

if get_option('plugins')
  emulator_link_args += cc.get_supported_link_arguments(
    '-Wl,--export-dynamic-symbol=qemu_plugin_register_pmu_model')
endif

system_ss.add(when: 'CONFIG_TCG', if_true: files(
  'clock.c',
  'faults.c',
  'fingerprint.c',
  'interrupt.c',
  'migration.c',
  'monitor.c',
  'pace.c',
  'realize.c',
  'repeatable.c',
  'schedule.c',
), if_false: files('stubs.c'))

system_ss.add(files('slow-clock.c'))

user_ss.add(files('stubs.c'))
