#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""POWER9's thread IMC counts each task by itself, wherever it runs."""

from harness.qemu_functional import PerfvmTest

# Each lap gives up the CPU, so tasks that share one take turns.
PROGRAM = '''
        .abiversion 2
        .globl _start
_start: li      14, {laps}
lap:    li      0, 158                  # sched_yield
        sc
        addic.  14, 14, -1
        bne     lap
        li      3, 0
        li      0, 1                    # exit
        sc
'''
LAPS = {'short': 20_000, 'long': 30_001}
INSTRUCTIONS = {name: 1 + 4 * laps + 3 for name, laps in LAPS.items()}

# The driver takes no :u, so each privilege level is an event of its own.
USER_INSTRUCTIONS = 'thread_imc/CPM_CS_INST_USER/'
USER_CYCLES = 'thread_imc/CPM_CS_PCYC_USER/'


class ThreadImc(PerfvmTest):
    ARCH = 'ppc64le'

    def test_thread_imc(self):
        builds = [self.add_program(name, PROGRAM.format(laps=laps))
                  for name, laps in LAPS.items()]
        self.boot('--smp', '2,threads=2')
        self.check_output(' && '.join(builds))

        self.check_one_task()
        self.check_two_tasks(short=0, long=0)
        self.check_two_tasks(short=0, long=1)

    def check_one_task(self):
        self.assertEqual(
            self.perf_stat(f'{USER_INSTRUCTIONS},{USER_CYCLES}', './short'),
            [INSTRUCTIONS['short']] * 2)

    def check_two_tasks(self, **cpus):
        """The two CPUs are threads of one core."""
        self.check_output(''.join(
            f'taskset -c {cpu} perf stat -x, -o {name}.csv '
            f'-e {USER_INSTRUCTIONS} ./{name} & '
            for name, cpu in cpus.items()) + 'wait')
        counts = {name: int(self.check_output(f'tail -n 1 {name}.csv')
                            .split(',')[0]) for name in cpus}
        self.assertEqual(counts, INSTRUCTIONS)


if __name__ == '__main__':
    PerfvmTest.main()
