# SPDX-License-Identifier: GPL-2.0-or-later

foreach name : ['test-channel', 'test-console', 'test-frame', 'test-vm']
  test(name, executable(name, name + '.c', dependencies: session),
       protocol: 'tap', timeout: 600)
endforeach

test('test-results',
     executable('test-results', 'test-results.c', dependencies: results),
     protocol: 'tap', timeout: 600)

model = files('../../plugins/model/cache.c', '../../plugins/model/config.c',
              '../../plugins/model/coherence.c',
              '../../plugins/model/first-level.c',
              '../../plugins/model/hierarchy.c',
              '../../plugins/model/memory.c', '../../plugins/model/tlb.c')
test('test-model',
     executable('test-model', 'test-model.c', model, dependencies: glib,
                include_directories: ['../../plugins/model',
                                      '../../include/qemu']),
     protocol: 'tap', timeout: 600)
