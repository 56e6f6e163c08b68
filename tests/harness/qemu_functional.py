# SPDX-License-Identifier: GPL-2.0-or-later
"""QEMU's functional-test framework, with this checkout's QEMU and launcher."""

import atexit
import os
import shutil
import sys
import tempfile

from provision import qemu, qemu_source
from provision.architectures import ARCHITECTURES

from .guest import Guest
from .launcher import PERFVM, provision

if 'QEMU_BUILD_ROOT' not in os.environ:
    os.environ['QEMU_BUILD_ROOT'] = tempfile.mkdtemp(prefix='perfvm-')
    atexit.register(shutil.rmtree, os.environ['QEMU_BUILD_ROOT'])
sys.path += [str(path) for path in (
    qemu_source.pristine() / 'python',
    qemu_source.pristine() / 'tests/functional', qemu.python_tools())]

from . import qemu_test_perfvm  # noqa: E402


class PerfvmTest(qemu_test_perfvm.PerfvmTest):
    LAUNCHER = str(PERFVM)

    @property
    def KERNEL(self):
        return Guest.default_kernel.format(arch=self.ARCH)

    def setUp(self):
        provision(self.ARCH)
        os.environ['QEMU_TEST_QEMU_BINARY'] = str(
            qemu.emulator(ARCHITECTURES[self.ARCH]))
        super().setUp()

    def launcher_environment(self):
        """The launcher finds the same QEMU, and knows it for its own."""
        return os.environ
