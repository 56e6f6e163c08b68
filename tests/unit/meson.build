# SPDX-License-Identifier: GPL-2.0-or-later

foreach name : ['test-channel', 'test-console', 'test-frame']
  test(name, executable(name, name + '.c', dependencies: launcher),
       protocol: 'tap', timeout: 600)
endforeach
