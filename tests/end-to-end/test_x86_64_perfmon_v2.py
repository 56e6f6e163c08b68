#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Linux drives AMD's PerfMonV2 through its global control and status."""

from harness.qemu_functional import PerfvmTest

LAPS = 100_000
PROGRAM = f'''
        .globl _start
_start: mov     ${LAPS}, %ebx
first:  call    second
third:  dec     %ebx
fourth: jnz     first
        xor     %edi, %edi
        mov     $60, %eax               # exit
        syscall
second: ret
'''
BEFORE, LAP, AFTER = 1, ('first', 'second', 'third', 'fourth'), 3
INSTRUCTIONS = BEFORE + LAPS * len(LAP) + AFTER


class PerfMonV2(PerfvmTest):
    ARCH = 'x86_64'

    def test_perfmon_v2(self):
        build = self.add_program('loop', PROGRAM)
        self.boot()
        self.check_output(build)

        self.assertRegex(self.check_output('dmesg | grep -A1 "AMD PMU"'),
                         r'version: +2\n')
        self.check_counts()
        self.check_samples()

    def check_counts(self):
        """Six counters at once. A system call is a far branch."""
        expected = {'cycles': INSTRUCTIONS, 'instructions': INSTRUCTIONS,
                    'branches': 3 * LAPS + 1, 'ex_ret_cond': LAPS,
                    'ex_ret_near_ret': LAPS, 'ex_ret_brn_far': 1}
        group = '{' + ','.join(expected) + '}:u'
        self.assertEqual(self.perf_stat(group, './loop'), [*expected.values()])

    def check_samples(self):
        """The global status tells the NMI handler which counter overflowed."""
        period, returns = 10_007, 3001
        address = self.labels('loop')
        self.perf_record(
            f'--per-thread -e instructions/period={period},name=any/u '
            f'-e ex_ret_near_ret/period={returns},name=return/u', './loop')
        # A sample names the instruction after the last of its period.
        self.assertEqual(self.perf_script(), {
            'any': [address[LAP[(executed - BEFORE) % len(LAP)]]
                    for executed in range(period, INSTRUCTIONS, period)],
            'return': [address['third']] * (LAPS // returns)})


if __name__ == '__main__':
    PerfvmTest.main()
