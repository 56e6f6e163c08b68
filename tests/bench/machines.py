# SPDX-License-Identifier: GPL-2.0-or-later
"""The virtual machines that the benchmarks time."""

import contextlib
import os
import shlex
import stat
import subprocess
import time

from harness import PERFVM, compile_program, perfvm
from harness.processes import qemu_of
from provision import initramfs, qemu, unmodified
from provision.architectures import ARCHITECTURES


class Worker:
    """A booted guest that runs a workload when told, and else is idle."""

    def __init__(self, arch, setup, directory, *options, program='workloads'):
        environment = dict(os.environ)
        plugins = qemu.emulator(ARCHITECTURES[arch],
                                not setup.unmodified).parent
        if setup.unmodified:
            environment['PERFVM_QEMU'] = unmodified.wrapper(
                ARCHITECTURES[arch], directory)
        if not (directory / program).exists():
            compile_program(arch, f'{program}.c', directory / program)
        self.process = subprocess.Popen(
            [PERFVM, 'run', '--arch', arch, '--boot-limit', '0', *options,
             '--no-snapshot',
             # Addresses decide the conflicts in QEMU's jump cache.
             '--append', 'norandmaps',
             *(word.format(plugins=plugins) for word in setup.options),
             '--', *shlex.split(setup.command), f'./{program}'],
            cwd=directory, env=environment, text=True, bufsize=1,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        # Killing the launcher is enough, since QEMU dies with it.
        with self.process:
            self.process.kill()

    def pin(self):
        """Each host CPU has noise of its own, so all guests use one."""
        for thread in os.listdir(f'/proc/{qemu_of(self.process)}/task'):
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread),
                                     [max(os.sched_getaffinity(0))])

    def seconds(self, workload, threads=1):
        start = time.perf_counter()
        self.process.stdin.write(f'{workload} {threads}\n')
        assert self.process.stdout.readline() == 'done\n', 'the guest failed'
        return time.perf_counter() - start


def bare_boot_command(arch, directory):
    """The launcher's machine and kernel, with no devices and no work to do."""
    init = compile_program(arch, 'bare-init.c', directory / 'init', '-static',
                           '-s')
    (directory / 'initramfs').write_bytes(initramfs.cpio(
        [('init', stat.S_IFREG | 0o755, init.read_bytes())]))
    words = shlex.split(perfvm('run', '--arch', arch, '--dry-run', 'true',
                               check=True).stdout)
    words[0] = unmodified.wrapper(ARCHITECTURES[arch], directory)
    words[words.index('-initrd') + 1] = directory / 'initramfs'
    return [*words[:words.index('-chardev')], '-serial', 'null']


def seconds_of(*command, check=True, **keywords):
    start = time.perf_counter()
    subprocess.run(command, stdin=subprocess.DEVNULL, check=check, **keywords)
    return time.perf_counter() - start
