# SPDX-License-Identifier: GPL-2.0-or-later
"""Whenever a repeatable machine is saved, its copy goes on as it does."""

import contextlib
import itertools
import re
import shlex
import subprocess
import time

import pytest

from harness import Guest, perfvm
from harness.processes import wait_until
from harness.qmp import await_migration, connect_qmp

MACHINES = {
    **{arch: (arch, '--smp=3', '--memory=512M')
       for arch in ('x86_64', 'aarch64', 'loongarch64')},
    'power9': ('ppc64le', '--smp=3', '--memory=1G'),
    'power10-two-chips': ('ppc64le', '--cpu=power10', '--memory=2G',
                          '--smp=4,sockets=2,threads=2'),
}
MOMENTS = 10
LINES = 1500

# The CPUs wake each other, sleep, and take a counter's interrupts.
WORKLOAD = (b'perf record -q -N -B --no-bpf-event -c 300007 -e instructions '
            b'-o /dev/null sh -c "touch /tmp/up; while :; do ls / | wc; '
            b'sleep 0.002; done >/dev/null" & until [ -e /tmp/up ]; do '
            b'sleep 0.01; done; echo $((6 * 7)) begun; wait\n')


class Machine(contextlib.AbstractContextManager):
    def __init__(self, words, directory, *more):
        socket = directory / 'qmp'
        socket.unlink(missing_ok=True)
        self.process = subprocess.Popen(
            [*words, '-serial', 'stdio', '-qmp',
             f'unix:{socket},server=on,wait=off', *more],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.monitor = connect_qmp(socket, self.process)

    def __exit__(self, *exception):
        with contextlib.suppress(Exception):
            self.monitor.close()
        with self.process:
            self.process.kill()

    def qmp(self, command, **arguments):
        return self.monitor.cmd(command, **arguments)

    def read_until(self, text):
        output = b''
        while text not in output:
            more = self.process.stdout.read(4096)
            assert more, f'QEMU has exited after {output}'
            output += more

    def windows(self):
        """Each range of each address space. Their order is a hash's."""
        return sorted(line for line in self.qmp(
            'human-monitor-command', **{'command-line': 'info mtree -f'}
        ).splitlines() if '(prio' in line)

    def go_on(self, seed, log):
        """Return the first turns and exceptions from here on."""
        def first_lines():
            with log.open() as file:
                return list(itertools.islice(file, LINES + 1))[:-1]

        self.qmp('restart-schedule', seed=seed, log=str(log))
        self.qmp('cont')
        wait_until(lambda: len(first_lines()) == LINES)
        self.qmp('stop')
        return first_lines()


def command_line(arch, *options):
    """The launcher's, less its sockets."""
    words = shlex.split(perfvm(
        'shell', '--dry-run', '--arch', arch, *options, '--repeatable',
        '--model=off', '--append=perfvm_console=1', '--kernel',
        Guest.default_kernel.format(arch=arch), check=True).stdout)
    for i in reversed(range(len(words))):
        if re.search('perfvm-(console|monitor|channel)', words[i]):
            del words[i - 1:i + 1]
    return words


@pytest.mark.parametrize('name', MACHINES)
def test_a_copy_takes_the_same_turns_and_interrupts(name, tmp_path):
    words, state = command_line(*MACHINES[name]), f'file:{tmp_path}/state'
    with Machine(words, tmp_path) as original:
        original.read_until(b'perfvm# ')
        original.process.stdin.write(WORKLOAD)
        original.read_until(b'42 begun')
        original.qmp('migrate-set-parameters', **{'max-bandwidth': 1 << 40})
        for moment in range(MOMENTS):
            original.qmp('cont')
            time.sleep(0.01 * moment)
            original.qmp('stop')
            original.qmp('migrate', uri=state)
            await_migration(original)
            with Machine(words, tmp_path, '-incoming', state) as copy:
                await_migration(copy)
                assert copy.windows() == original.windows()
                theirs = copy.go_on(moment, tmp_path / f'copy-{moment}')
            ours = original.go_on(moment, tmp_path / f'original-{moment}')
            assert theirs == ours, f'moment {moment}'
    (tmp_path / 'state').unlink()
