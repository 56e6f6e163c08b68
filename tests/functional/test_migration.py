# SPDX-License-Identifier: GPL-2.0-or-later
"""Counts and samples stay exact when the machine moves under them."""

import re

from harness import compile_program
from harness.perf import DRAIN_LATE, FREESTANDING
from harness.pmus import PMUS
from harness.processes import wait_until
from harness.qemu_functional import PerfvmTest

LAPS = 400_000_000
TOTAL = 2 + 13 * LAPS + 4
PERIOD = 13 * 1_000_003


class Moves:
    OPTIONS = '--memory', '512M'

    def progress(self, vm):
        """How far the two programs have got, from 0 to 1."""
        return sum(level['instructions'] for cpu in vm.cmd('query-pmu')
                   for level in cpu['totals']
                   if level['level'] == PMUS[self.ARCH].user_level) / TOTAL / 2

    def await_migration(self, vm, stop_at=1.0):
        def has_ended():
            status = vm.cmd('query-migrate').get('status')
            self.assertNotEqual(status, 'failed')
            if stop_at < 1 and self.progress(vm) > stop_at:
                vm.cmd('stop')
            return status == 'completed'

        wait_until(has_ended)

    def receiver(self, name, uri):
        vm = self.launch(*self.OPTIONS, '--qemu-arg=-S',
                         '--qemu-arg=-incoming', '--qemu-arg=defer', name=name)
        vm.cmd('migrate-incoming', uri=uri)
        return vm

    def send(self, vm, uri, stop_at=1.0):
        vm.cmd('migrate-set-parameters', max_bandwidth=1 << 40)
        vm.cmd('migrate', uri=uri)
        self.await_migration(vm, stop_at)

    def test_live_and_then_through_a_file(self):
        compile_program(self.ARCH, 'known-counts.S',
                        self.scratch_file('straight'), *FREESTANDING,
                        '-Wl,-e,straight', f'-DN={LAPS}')
        socket = f'unix:{self.socket_dir().name}/migration'
        file = f'file:{self.scratch_file("state")}'
        first = self.boot(*self.OPTIONS)
        second = self.receiver('second', socket)
        # Neither program starts until both perfs are ready.
        self.command(f'''mkfifo ready; {{
            perf stat -x, -o counts -e instructions:u,branches:u \
                --pre 'cat ready' ./straight &
            perf record -NBq --no-bpf-event --per-thread -e instructions:u \
                -c {PERIOD} {DRAIN_LATE} ./straight &
            until pidof straight; do sleep 0.01; done; : >ready;
            }} &>/dev/null'''.replace('\n', ' '))
        wait_until(lambda: self.progress(first) > 0.1)

        self.send(first, socket, stop_at=0.5)
        self.await_migration(second)
        moved_at = self.progress(second)
        self.assertEqual(moved_at, self.progress(first))
        second.cmd('cont')
        wait_until(lambda: self.progress(second) > moved_at)
        second.cmd('stop')
        self.send(second, file)
        third = self.receiver('third', file)
        self.await_migration(third)
        self.assertEqual(self.progress(third), self.progress(second))
        self.assertLess(self.progress(third), 1)
        third.cmd('cont')

        counts = self.command('wait; cat counts', third)
        self.assertEqual(
            list(map(int, re.findall(r'^(\d+),', counts, re.M))),
            [TOTAL, LAPS + PMUS[self.ARCH].system_call_branches])
        places = self.command('perf script -F ip | uniq -c', third).split()
        self.assertEqual(places[:-1], [str(TOTAL // PERIOD)])


class X86(Moves, PerfvmTest):
    ARCH = 'x86_64'


class AArch64(Moves, PerfvmTest):
    ARCH = 'aarch64'


class LoongArch(Moves, PerfvmTest):
    ARCH = 'loongarch64'


class Power(Moves, PerfvmTest):
    ARCH = 'ppc64le'
    OPTIONS = '--memory', '1G'
