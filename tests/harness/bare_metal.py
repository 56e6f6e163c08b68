# SPDX-License-Identifier: GPL-2.0-or-later
"""Run a few lines of assembly on a machine with no kernel.

tests/guest/bare/ARCH.inc supplies the start-up code and these macros:
`report REGISTER` sends a value, `checkpoint` waits for the test to read on,
and `done`, which follows the test's lines, halts for good.
"""

import contextlib
import selectors
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from provision import qemu
from provision.architectures import ARCHITECTURES

from .assembler import assemble
from .launcher import TIMEOUT
from .pmus import PMUS
from .qmp import await_migration, connect_qmp


def qemu_arguments(arch, *arguments, cpu=''):
    """`cpu` is appended to the CPU's options."""
    pmu = PMUS[arch]
    return ['-L', qemu.firmware(ARCHITECTURES[arch]),
            '-nodefaults', '-display', 'none', '-machine', pmu.bare_machine,
            '-cpu', ','.join(filter(None, [pmu.bare_cpu, cpu])),
            *pmu.bare_options, *arguments]


def plugin_path(arch, name):
    return qemu.emulator(ARCHITECTURES[arch]).with_name(f'lib{name}.so')


def faults(**settings):
    """QEMU's options for these. qom-set knows the device as "faults"."""
    return '-device', ','.join(['pmu-faults,id=faults', *(
        f'{name.replace("_", "-")}={value}'
        for name, value in settings.items())])


def repeatable(*properties):
    return ('-accel', ','.join(['tcg,repeatable=on', *properties]),
            '-rtc', 'base=2037-01-01,clock=vm')


def refusal(arch, *arguments, cpu=''):
    """What QEMU says when it won't start with these options."""
    result = subprocess.run(
        [qemu.emulator(ARCHITECTURES[arch]),
         *qemu_arguments(arch, '-S', '-monitor', 'stdio', *arguments,
                         cpu=cpu)],
        input='quit\n', capture_output=True, text=True, timeout=TIMEOUT)
    assert result.returncode == 1, result
    return result.stderr


class BareMetal:
    def __init__(self, arch, assembly, *arguments, cpu=''):
        self._scratch = tempfile.TemporaryDirectory(prefix='perfvm-')
        self.dir = Path(self._scratch.name)
        program = shutil.copy(
            assemble(arch, f'#include "bare/{arch}.inc"\n{assembly}\ndone\n',
                     self.link_flags(arch)), self.dir / 'test')
        self._command = [*self.program(arch), *qemu_arguments(
            arch, *(word.format(program) for word in PMUS[arch].bare_loader),
            '-serial', 'stdio', '-D', self.dir / 'log',
            '-qmp', f'unix:{self.dir}/qmp,server=on,wait=off', *arguments,
            cpu=cpu)]
        self._at_checkpoint = False
        self._start()

    def program(self, arch):
        """The words that start QEMU."""
        return [qemu.emulator(ARCHITECTURES[arch])]

    def link_flags(self, arch):
        return PMUS[arch].bare_flags

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._stop(signal.SIGKILL)
        self._scratch.cleanup()

    def _start(self, *arguments):
        (self.dir / 'qmp').unlink(missing_ok=True)
        self._monitor = None
        self._process = subprocess.Popen(
            [*self._command, *arguments], bufsize=0, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE)

    def _stop(self, how):
        if self._monitor:
            # It raises whatever ended the connection, such as QEMU's exit.
            with contextlib.suppress(Exception):
                self._monitor.close()
        with self._process:
            self._process.send_signal(how)

    def _receive(self, size):
        data = b''
        with selectors.DefaultSelector() as selector:
            selector.register(self._process.stdout, selectors.EVENT_READ)
            while len(data) < size:
                assert selector.select(TIMEOUT), 'the program hangs'
                more = self._process.stdout.read(size - len(data))
                assert more, 'QEMU has exited'
                data += more
        return data

    def resume(self):
        if self._at_checkpoint:
            self._process.stdin.write(b'.')
        self._at_checkpoint = False

    def results(self):
        """The values reported up to the next checkpoint, or the end."""
        self.resume()
        values = []
        while (tag := self._receive(1)) == b'V':
            values.append(int.from_bytes(self._receive(8), 'little'))
        assert tag in b'CD', f'{tag} after {[hex(v) for v in values]}'
        self._at_checkpoint = tag == b'C'
        return values

    def qmp(self, command, **arguments):
        if not self._monitor:
            self._monitor = connect_qmp(self.dir / 'qmp', self._process)
            self._monitor.settimeout(TIMEOUT)
        return self._monitor.cmd(command, **arguments)

    def reset(self):
        self._at_checkpoint = False
        self.qmp('system_reset')

    def save(self, path):
        self.qmp('stop')
        self.qmp('migrate', uri=f'file:{path}')
        await_migration(self)

    def restore(self, path):
        """Carry on from there in a new QEMU process."""
        self._stop(signal.SIGKILL)
        self._start('-incoming', f'file:{path}')
        await_migration(self)
        self.qmp('cont')

    def migrate(self):
        self.save(self.dir / 'state')
        self.restore(self.dir / 'state')

    def log(self):
        """End QEMU and return what `-d` made it log."""
        self._stop(signal.SIGTERM)
        self._monitor = None
        return (self.dir / 'log').read_text()


def bare_results(arch, assembly, *arguments, cpu=''):
    with BareMetal(arch, assembly, *arguments, cpu=cpu) as machine:
        return machine.results()
