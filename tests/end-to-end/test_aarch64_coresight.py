#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""perf decodes CoreSight trace exactly, and can pause and resume it."""

from harness.qemu_functional import PerfvmTest

# Window N, from 5 down to 1, has N laps between its two system calls.
WINDOWS = 5
PROGRAM = f'''
        .globl _start
_start: mov     x19, {WINDOWS}
open:   mov     x8, 173                 // getppid
        svc     0
inside: mov     x20, x19
lap:    subs    x20, x20, 1
        b.ne    lap
close:  mov     x0, 0
        mov     x8, 155                 // getpgid
        svc     0
next:   subs    x19, x19, 1
        b.ne    open
exit:   mov     x0, 0
        mov     x8, 93                  // exit
        svc     0
end:
'''
TRIGGERS = ('-e syscalls:sys_enter_getppid/aux-action=resume/ '
            '-e syscalls:sys_enter_getpgid/aux-action=pause/')


class CoreSight(PerfvmTest):
    ARCH = 'aarch64'

    def test_etm_into_etr(self):
        self.check_trace('etm', 'etm4x', 'funnel', 'replicator', 'tmc')

    def test_ete_into_trbe(self):
        self.check_trace('ete', 'etm4x', 'trbe')

    def check_trace(self, hardware, *drivers):
        build = self.add_program('windows', PROGRAM)
        self.boot('--coresight', hardware)
        self.check_output(build)
        # This fails, and does no harm, where the drivers are built in.
        for driver in drivers:
            self.command(f'modprobe coresight-{driver}')
        address = self.labels('windows')

        def code(first, end):
            return [*range(address[first], address[end], 4)]

        whole, windows = code('_start', 'open'), []
        for laps in range(WINDOWS, 0, -1):
            window = (code('inside', 'lap') + code('lap', 'close') * laps +
                      code('close', 'next'))
            whole += code('open', 'inside') + window + code('next', 'exit')
            windows += window
        whole += code('exit', 'end')

        self.assertEqual(self.trace('-e cs_etm//u'), whole)
        self.assertEqual(
            self.trace(f'-e cs_etm/aux-action=start-paused/u {TRIGGERS}'),
            windows)

    def trace(self, events):
        """The address of each instruction that perf finds in the trace."""
        self.perf_record(f'--per-thread {events}', './windows')
        return self.perf_script('--itrace=i1i')['instructions:u']


if __name__ == '__main__':
    PerfvmTest.main()
