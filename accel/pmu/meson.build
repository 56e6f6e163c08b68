# SPDX-License-Identifier: GPL-2.0-or-later

# A file calls only the files that are listed before it.
common_ss.add(when: 'CONFIG_TCG', if_true: files(
  'queue.c',
  'buffers.c',
  'pages.c',
  'model.c',
  'events.c',
  'cells.c',
  'budget.c',
  'features.c',
  'tag.c',
  'log.c',
  'counter.c',
))
system_ss.add(files('slow-clock.c'))
system_ss.add(when: 'CONFIG_TCG', if_true: files(
  'migration.c',
  'faults.c',
  'pace.c',
  'interrupt.c',
  'realize.c',
), if_false: files('stubs.c'))
common_ss.add(when: 'CONFIG_TCG', if_true: files(
  'engine.c',
  'tlb.c',
  'translate.c',
  'memory.c',
))
system_ss.add(when: 'CONFIG_TCG', if_true: files('monitor.c'))

user_ss.add(files('stubs.c'))

if get_option('plugins')
  emulator_link_args += cc.get_supported_link_arguments(
    '-Wl,--export-dynamic-symbol=qemu_plugin_register_pmu_model')
endif
