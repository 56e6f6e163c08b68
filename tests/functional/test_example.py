# SPDX-License-Identifier: GPL-2.0-or-later
"""A test of your own, in QEMU's functional-test framework."""

from harness import compile_program
from harness.qemu_functional import PerfvmTest


class LostInterrupts(PerfvmTest):
    ARCH = 'loongarch64'

    def samples(self):
        self.perf_record('-e instructions:u -c 100000', './straight')
        return int(self.command('perf script -F ip 2>/dev/null | wc -l'))

    def test_each_period_has_a_sample_until_interrupts_get_lost(self):
        # 100,000 laps of 13 instructions.
        compile_program(self.ARCH, 'known-counts.S',
                        self.scratch_file('straight'), '-nostdlib', '-static',
                        '-Wl,-e,straight', '-DN=100000')
        self.boot('--fault', 'seed=1')
        self.assertEqual(self.samples(), 13)
        self.vm.cmd('qom-set', path='perfvm-faults', property='irq-loss',
                    value=100)
        self.assertEqual(self.samples(), 0)


if __name__ == '__main__':
    PerfvmTest.main()
