#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""With --control, the host tells the guest's perf which phases to count."""

import os
from subprocess import DEVNULL, PIPE

from harness.qemu_functional import PerfvmTest

# Before each phase it writes a byte and waits for one. A phase's loop has
# the only conditional branch, so no count depends on when a command arrives.
PHASES = 1_000, 20_000, 300_000, 4_000_000
PROGRAM = f'''
        .globl _start
        .macro transfer call, fd
        mov     $\\call, %eax
        mov     $\\fd, %edi
        mov     %rsp, %rsi
        mov     $1, %edx
        syscall
        .endm
_start:
        .irp laps, {", ".join(map(str, PHASES))}
        transfer 1, 1                   # write
        transfer 0, 0                   # read
        mov     $\\laps, %ebx
1:      dec     %ebx
        jnz     1b
        .endr
        xor     %edi, %edi
        mov     $60, %eax               # exit
        syscall
'''
ACKNOWLEDGEMENT = b'ack\n\0'

# In seconds. It ends the run, and so each read below, if something hangs.
LIMIT = '--timeout=600'


class PerfControl(PerfvmTest):
    ARCH = 'x86_64'

    def test_only_the_enabled_phases_count(self):
        build = self.add_program('phases', PROGRAM)
        self.assertEqual(self.spawn('run', LIMIT, '--', 'sh', '-c', build,
                                    stdin=DEVNULL).wait(), 0)

        their_commands, commands = self.pipe()
        acks, their_acks = self.pipe()
        theirs = their_commands.fileno(), their_acks.fileno()
        run = self.spawn(
            'run', LIMIT, '--control', 'fd:{},{}'.format(*theirs), '--',
            'perf', 'stat', '--delay=-1', '-x,', '-e', 'ex_ret_cond:u',
            './phases', pass_fds=theirs, bufsize=0,
            stdin=PIPE, stdout=PIPE, stderr=PIPE)
        their_commands.close()
        their_acks.close()

        for command in b'ping\n', b'enable\n', b'disable\n', b'enable\n':
            self.assertEqual(len(run.stdout.read(1)), 1)
            commands.write(command)
            commands.flush()
            self.assertEqual(acks.read(len(ACKNOWLEDGEMENT)), ACKNOWLEDGEMENT)
            run.stdin.write(b'.')

        report = run.communicate()[1].decode()
        self.assertEqual(run.returncode, 0, report)
        self.assertEqual(report.splitlines()[-1].split(',')[0],
                         str(PHASES[1] + PHASES[3]))
        self.assertEqual(acks.read(), b'')

    def pipe(self):
        reader, writer = os.pipe()
        return (self.enterContext(open(reader, 'rb')),
                self.enterContext(open(writer, 'wb')))


if __name__ == '__main__':
    PerfvmTest.main()
