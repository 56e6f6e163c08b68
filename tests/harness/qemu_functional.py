# SPDX-License-Identifier: GPL-2.0-or-later
"""perfvm's machines in QEMU's functional-test framework.

The framework starts QEMU itself, so the guest has a shell on its console in
place of the launcher.
"""

import atexit
import os
import re
import shlex
import shutil
import sys
import tempfile

from provisioning import qemu, qemu_source
from provisioning.architectures import ARCHITECTURES

from .guest import Guest
from .launcher import TIMEOUT, perfvm, provision

if 'QEMU_BUILD_ROOT' not in os.environ:
    os.environ['QEMU_BUILD_ROOT'] = tempfile.mkdtemp(prefix='perfvm-')
    atexit.register(shutil.rmtree, os.environ['QEMU_BUILD_ROOT'])
sys.path += [str(path) for path in (
    qemu_source.pristine() / 'python',
    qemu_source.pristine() / 'tests/functional', qemu.python_tools())]

import qemu_test  # noqa: E402

PROMPT = 'perfvm# '
LAUNCHERS_OWN = re.compile('perfvm-(console|monitor|channel)')


class PerfvmTest(qemu_test.QemuSystemTest):
    """The guest sees `workdir` as its share."""

    ARCH = 'x86_64'

    def setUp(self):
        provision(self.ARCH)
        os.environ['QEMU_TEST_QEMU_BINARY'] = str(
            qemu.emulator(ARCHITECTURES[self.ARCH]))
        super().setUp()

    def launch(self, *options, name='default'):
        """Start the machine that these options of `perfvm run` describe."""
        options = ('--arch', self.ARCH, '--kernel',
                   Guest.default_kernel.format(arch=self.ARCH), *options)
        line = perfvm('shell', '--dry-run', '--append', 'perfvm_console=1',
                      *options, cwd=self.workdir, timeout=None, check=True)
        words = shlex.split(line.stdout)[1:]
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
        qemu_test.wait_for_console_pattern(self, PROMPT, 'Kernel panic', vm)
        # A guest with a share mounted can't migrate.
        self.command('dmesg -n 1; stty -echo; cd /tmp; '
                     'mount -t 9p share0 /mnt && '
                     'cp -r /mnt/. . && umount /mnt', vm)
        return vm

    def command(self, line, vm=None):
        """Run a line in the shell, and return its output."""
        console = (vm or self.vm).console_socket
        console.sendall(f'{line}\n'.encode())
        output = b''
        while not output.endswith(PROMPT.encode()):
            more = console.recv(4096)
            self.assertTrue(more, f'QEMU has exited after {output}')
            output += more
        self.log.debug('%s: %s', line, output)
        return output.decode().removesuffix(PROMPT).replace('\r', '')
