# SPDX-License-Identifier: GPL-2.0-or-later

# No limit, as the first run builds QEMU. The tests have limits of their own.
foreach name : ['aarch64_coresight', 'loongarch64_pmu', 'ppc64_thread_imc',
                'x86_64_perf_control', 'x86_64_perfmon_v2']
  test(name, find_program('/usr/bin/python3'),
       args: files('test_@0@.py'.format(name)),
       env: {'PYTHONPATH': meson.project_source_root() / 'tests'},
       protocol: 'tap', suite: 'end-to-end', timeout: 0)
endforeach
