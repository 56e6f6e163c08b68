# SPDX-License-Identifier: GPL-2.0-or-later
"""Boot a Linux with perf in QEMU's functional-test framework.

The perfvm launcher supplies the kernel, the root and QEMU's options. The
framework starts QEMU, and the guest has a shell on its console.

    PERFVM              the launcher, if it is not on the PATH
    PERFVM_TEST_KERNEL  stock (the default), bundled, a Linux tree or an image

This file is also qemu_test/perfvm.py of the series for QEMU's tree, so it
imports nothing of perfvm's.
"""

import logging
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from qemu_test import QemuSystemTest

PROMPT = b'perfvm# '
LAUNCHERS_OWN = re.compile('perfvm-(console|monitor|channel)')

# Only there to end a hang, so it is far more than a loaded host needs.
TIMEOUT = 600


class PerfvmTest(QemuSystemTest):
    """The guest sees `workdir` as its share."""

    ARCH = 'x86_64'
    KERNEL = os.getenv('PERFVM_TEST_KERNEL', 'stock')
    LAUNCHER = os.getenv('PERFVM', 'perfvm')

    def setUp(self):
        if not shutil.which(self.LAUNCHER):
            self.skipTest(f'there is no {self.LAUNCHER}; set PERFVM')
        super().setUp()

    def launcher_environment(self):
        return {**os.environ, 'PERFVM_QEMU': self.qemu_bin}

    def spawn(self, action, *arguments, **keywords):
        """Start `perfvm ACTION` in `workdir`. Keywords are those of Popen."""
        launcher = self.enterContext(subprocess.Popen(
            [self.LAUNCHER, action, '--arch', self.ARCH,
             '--kernel', self.KERNEL, *arguments],
            cwd=self.workdir, env=self.launcher_environment(), **keywords))
        self.addCleanup(launcher.kill)
        return launcher

    def launch(self, *options, name='default'):
        """Start the machine that these options of `perfvm run` describe."""
        launcher = self.spawn(
            'shell', '--dry-run', '--append', 'perfvm_console=1', *options,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
        words = shlex.split(launcher.communicate()[0])[1:]
        self.assertEqual(launcher.returncode, 0, 'the launcher has failed')
        for i in reversed(range(len(words))):
            if LAUNCHERS_OWN.search(words[i]) and ' ' not in words[i]:
                del words[i - 1:i + 1]
        vm = self.get_vm(*words, name=name)
        vm.set_console()
        vm.launch()
        vm.console_socket.settimeout(TIMEOUT)
        return vm

    def boot(self, *options):
        """Launch, wait for the shell, and copy the share to its directory."""
        vm = self.launch(*options)
        self._read_to_prompt(vm)
        # POWER's console would echo a longer line amid later output.
        self.command('stty -echo', vm)
        # A guest with a share mounted can't migrate.
        # Only a QEMU that the launcher knows for its own serves virtio-fs.
        self.command('dmesg -n 1; cd /tmp; mount -t virtiofs share0 /mnt || '
                     'mount -t 9p share0 /mnt && '
                     'cp -r /mnt/. . && umount /mnt', vm)
        return vm

    # wait_for_console_pattern() spins for ever once QEMU has exited.
    def _read_to_prompt(self, vm):
        output = b''
        try:
            while PROMPT not in output:
                more = vm.console_socket.recv(4096)
                self.assertTrue(more, f'QEMU has exited after {output}')
                output += more
                self.assertNotIn(b'Kernel panic', output)
        finally:
            text = output.partition(PROMPT)[0].decode(errors='replace')
            logging.getLogger('console').debug(text)
        return text.replace('\r', '')

    def command(self, line, vm=None):
        """Run a line in the shell, and return its output."""
        vm = vm or self.vm
        self.log.debug('guest: %s', line)
        vm.console_socket.sendall(f'{line}\n'.encode())
        return self._read_to_prompt(vm)

    def check_output(self, line):
        """Like command(), but the line must succeed, and has no terminal."""
        status, _, output = self.command(
            f'({line}) >.output 2>&1; echo $?; cat .output').partition('\n')
        self.assertEqual(status, '0', f'{line} has failed:\n{output}')
        return output

    def add_program(self, name, assembly):
        """Put NAME.s in `workdir`; return the line that builds ./NAME."""
        Path(self.scratch_file(f'{name}.s')).write_text(assembly)
        return f'as -o {name}.o {name}.s && ld -o {name} {name}.o'

    def labels(self, program):
        """Map each label of a program in the guest to its address."""
        rows = map(str.split, self.check_output(f'nm {program}').splitlines())
        return {name: int(address, 16) for address, _, name in rows}

    def perf_stat(self, events, command):
        """Return each event's count."""
        output = self.check_output(f"perf stat -x, -e '{events}' {command}")
        return [int(line.split(',')[0]) for line in output.splitlines()]

    def perf_record(self, options, command):
        """Leave perf.data. Build ids and BPF events would only take time.

        perf may write a record twice if it reads a ring that is being filled,
        so --mmap-flush makes it wait.
        """
        self.check_output(f'perf record -NB --no-bpf-event {options} '
                          f'--mmap-flush 1G -- {command}')

    def perf_script(self, options=''):
        """Map each event of perf.data to the addresses of its samples."""
        samples = {}
        output = self.check_output(f'perf script -F event,ip {options}')
        for event, address in map(str.split, output.splitlines()):
            samples.setdefault(event.rstrip(':'), []).append(int(address, 16))
        return samples
