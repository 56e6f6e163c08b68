# SPDX-License-Identifier: GPL-2.0-or-later
"""A guest that boots once and runs many commands."""

import contextlib
import functools
import os
import re
import selectors
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

from .launcher import PERFVM, TIMEOUT, compile_program, describe, provision
from .perf import kernel_complaints
from .qmp import connect_qmp

# Both streams end each command's output with this, and its status.
MARK = 'end-of-command-8c1f6e5b'
ENDING = re.compile(rb'%s (\d+)\n' % MARK.encode())

# It uses builtins alone, and keeps out of the share between commands.
SERVER = f'''
share=$PWD
cd /
while IFS= read -r -d '' command; do
    (cd "$share"; eval "$command") </dev/null
    status=$?
    echo {MARK} $status
    echo {MARK} $status >&2
done
'''


@functools.cache
def compiled(arch, source, *flags):
    with tempfile.TemporaryDirectory(prefix='perfvm-') as scratch:
        return compile_program(arch, source, Path(scratch) / 'program',
                               *flags).read_bytes()


class GuestError(Exception):
    """The guest has died or hangs."""


class Guest:
    """`dir` is shared, and is the directory in which commands start.

    With `wait=False` it returns before QEMU is up, as `-incoming` needs.
    """

    # For guests whose options name none. {arch} stands for the architecture.
    default_kernel = os.getenv('PERFVM_TEST_KERNEL', 'stock')

    def __init__(self, arch, *options, wait=True):
        options = tuple(map(str, options))
        if '--kernel' not in options:
            options += '--kernel', self.default_kernel.format(arch=arch)
        self.kernel = options[options.index('--kernel') + 1]
        provision(arch, *options)
        self.arch = arch
        self._scratch = tempfile.TemporaryDirectory(prefix='perfvm-')
        self.dir = Path(self._scratch.name) / 'share'
        self.dir.mkdir()
        self._socket = Path(self._scratch.name) / 'qmp'
        self._monitor = None
        self._programs = {}
        self.process = subprocess.Popen(
            [PERFVM, 'run', '--arch', arch, *options, '--qmp', self._socket,
             '--', 'bash', '-c', SERVER], cwd=self.dir, bufsize=0,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.PIPE)
        if wait:
            # Anything that QEMU had to say as it started.
            self.boot_messages = self.run('true').stderr

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    @property
    def alive(self):
        return self.process.poll() is None

    def start(self, command):
        """Begin a bash command (or a list of words); finish() awaits it."""
        if not isinstance(command, str):
            command = shlex.join(map(str, command))
        self._command = command
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(os.fsencode(command) + b'\0')

    def finish(self, check=True, text=True, timeout=TIMEOUT):
        outputs = self._read_outputs(time.monotonic() + timeout)
        status = int(ENDING.search(outputs[0])[1])
        outputs = [ENDING.sub(b'', output) for output in outputs]
        if text:
            outputs = [output.decode(errors='replace') for output in outputs]
        result = subprocess.CompletedProcess(self._command, status, *outputs)
        assert not (check and status), describe(result)
        return result

    def run(self, command, check=True, text=True, timeout=TIMEOUT):
        self.start(command)
        return self.finish(check, text, timeout)

    def _read_outputs(self, deadline):
        outputs = bytearray(), bytearray()
        complete = 0
        with selectors.DefaultSelector() as selector:
            for stream, output in zip(
                    (self.process.stdout, self.process.stderr), outputs):
                selector.register(stream, selectors.EVENT_READ, output)
            while selector.get_map() and time.monotonic() < deadline:
                for key, _ in selector.select(deadline - time.monotonic()):
                    data = key.fileobj.read(65536)
                    start = max(0, len(key.data) - 2 * len(MARK))
                    key.data.extend(data)
                    ended = bool(ENDING.search(key.data, start))
                    complete += ended
                    if ended or not data:
                        selector.unregister(key.fileobj)
            hangs = bool(selector.get_map())
        if complete < len(outputs):
            self._kill()
            raise GuestError(
                f'the guest {"hangs" if hangs else "died"} in: '
                f'{self._command}\n' +
                b'\n'.join(outputs).decode(errors='replace'))
        return outputs

    def qmp(self, command, **arguments):
        """Return the command's result, or raise QEMU's error."""
        if not self._monitor:
            self._monitor = connect_qmp(self._socket, self.process)
        return self._monitor.cmd(command, **arguments)

    def compile(self, source, *flags):
        """Build a source of tests/guest/ into `dir`; return "./NAME"."""
        key = source, flags
        if key not in self._programs:
            name = Path(source).stem
            if (self.dir / name).exists():
                name += f'-{len(self._programs)}'
            (self.dir / name).write_bytes(compiled(self.arch, source, *flags))
            (self.dir / name).chmod(0o755)
            self._programs[key] = f'./{name}'
        return self._programs[key]

    def close(self):
        try:
            if self.kernel == 'bundled-lockdep' and self.alive and (
                    self.qmp('query-status')['running']):
                complaints = kernel_complaints(self)
                assert not complaints, self.run('dmesg').stdout
        finally:
            self._kill()

    def _kill(self):
        if self._monitor:
            # It raises whatever ended the connection, such as QEMU's exit.
            with contextlib.suppress(Exception):
                self._monitor.close()
            self._monitor = None
        # QEMU dies with the launcher.
        with self.process:
            self.process.kill()
        self._scratch.cleanup()


class GuestPool:
    """Call it as Guest() to get a guest that earlier tests may have used."""

    LIMIT = 3

    def __init__(self):
        self._guests = {}

    def __call__(self, arch, *options):
        key = Guest.default_kernel, arch, *map(str, options)
        guest = self._guests.pop(key, None)
        if guest and not guest.alive:
            guest.close()
            guest = None
        if not guest and len(self._guests) == self.LIMIT:
            least_recent = next(iter(self._guests))
            self._guests.pop(least_recent).close()
        if not guest:
            guest = Guest(arch, *options)
            # Then QEMU needn't translate perf anew for each run.
            guest.run('echo 0 >/proc/sys/kernel/randomize_va_space')
        self._guests[key] = guest
        return guest

    def close(self):
        while self._guests:
            self._guests.popitem()[1].close()
