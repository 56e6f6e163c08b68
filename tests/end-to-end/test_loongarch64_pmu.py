#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""The LoongArch PMU gives perf exact counts, and samples with no skid."""

from harness.qemu_functional import PerfvmTest

LAPS = 100_000
PROGRAM = f'''
        .globl _start
_start: lu12i.w $t0, {LAPS >> 12}
        ori     $t0, $t0, {LAPS & 0xfff}
first:  nop
second: addi.d  $t0, $t0, -1
third:  bnez    $t0, first
        ori     $a0, $zero, 0
        ori     $a7, $zero, 93          # exit
        syscall 0
'''
BEFORE, LAP, AFTER = 2, ('first', 'second', 'third'), 3
INSTRUCTIONS = BEFORE + LAPS * len(LAP) + AFTER


class LoongArchPmu(PerfvmTest):
    ARCH = 'loongarch64'

    def test_pmu(self):
        build = self.add_program('loop', PROGRAM)
        self.boot()
        self.check_output(build)

        self.assertIn('PMU enabled, 4 64-bit counters',
                      self.check_output('dmesg | grep PMU'))
        self.check_counts()
        self.check_samples()

    def check_counts(self):
        """All four counters at once. Event 0x3f0 is taken branches."""
        self.assertEqual(
            self.perf_stat('{cycles,instructions,branches,r3f0}:u', './loop'),
            [INSTRUCTIONS, INSTRUCTIONS, LAPS, LAPS - 1])

    def check_samples(self):
        """A sample names the instruction after the last of its period."""
        period = 10_007
        address = self.labels('loop')
        self.perf_record(f'--per-thread -e instructions:u -c {period}',
                         './loop')
        self.assertEqual(self.perf_script(), {'instructions:u': [
            address[LAP[(executed - BEFORE) % len(LAP)]]
            for executed in range(period, INSTRUCTIONS, period)]})


if __name__ == '__main__':
    PerfvmTest.main()
