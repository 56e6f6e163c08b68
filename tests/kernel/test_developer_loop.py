# SPDX-License-Identifier: GPL-2.0-or-later
"""--kernel DIR and --gdb, with a copy of the bundled kernel's build."""

import os
import shlex
import subprocess
import time

import pytest

from harness import CHECKOUT, PERFVM, Guest, pages, perfvm
from harness.launcher import TIMEOUT
from harness.perf import known_program, stat
from provision import bundled
from provision.architectures import ARCHITECTURES

on_arm = pytest.mark.parametrize('arch', ['aarch64'], scope='module')


@pytest.fixture(scope='module')
def build(arch, tmp_path_factory):
    """An O= build, in which a driver has since become a module."""
    bundled.kernel(ARCHITECTURES[arch])
    output = tmp_path_factory.mktemp('linux') / 'output'
    with bundled.work_tree(ARCHITECTURES[arch]) as original:
        original.make('Image')
        subprocess.run(['cp', '--archive', original.output, output],
                       check=True)
    config = output / '.config'
    config.write_text(config.read_text().replace('QEMU_EXACT_PMU=y',
                                                 'QEMU_EXACT_PMU=m'))
    return original._replace(output=output)


@on_arm
def test_what_changed_is_built_and_its_modules_load(arch, build):
    start = time.time()
    with Guest(arch, '--kernel', build.output,
               '--module', 'qemu_exact_pmu') as guest:
        program = known_program(guest, 'straight', 1000)
        assert stat(guest, 'exact/retired_insns/u', program) == [13006]

        # The same driver, built out of tree.
        subprocess.run([CHECKOUT / 'scripts/kernel-tree', 'module', guest.dir],
                       check=True)
        build.make(f'M={guest.dir}', 'modules')
        guest.run('rmmod qemu_exact_pmu && insmod qemu_exact_pmu.ko && '
                  'grep O /sys/module/qemu_exact_pmu/taint')
        assert stat(guest, 'exact/retired_insns/u', program) == [13006]

    assert (build.output / 'kernel/fork.o').stat().st_mtime < start
    assert not subprocess.check_output(
        ['find', build.source, '-newermt', f'@{start}'])


@on_arm
def test_kbuild_output_names_the_build_of_a_source_tree(arch, build):
    result = perfvm('shell', '--dry-run', '--arch', arch, '--kernel',
                    build.source, check=True,
                    env={**os.environ, 'KBUILD_OUTPUT': str(build.output)})
    assert f'{build.output}/arch/arm64/boot/Image' in result.stdout.split()


@on_arm
def test_a_debugger_attaches_with_the_line_that_is_printed(arch):
    bundled.kernel(ARCHITECTURES[arch])
    with subprocess.Popen(
            [PERFVM, 'run', '--arch', arch, '--kernel', 'bundled', '--gdb',
             '--timeout', str(TIMEOUT), 'true'], text=True,
            stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as launcher:
        line = next(line for line in launcher.stderr
                    if 'gdb-multiarch' in line)
        session = subprocess.run(
            [*shlex.split(line), '-batch', '-ex', 'break perf_event_init',
             '-ex', 'continue', '-ex', 'detach'], capture_output=True,
            text=True, timeout=TIMEOUT)
        assert 'in perf_event_init' in session.stdout, session
        assert launcher.wait() == 0


@pytest.mark.parametrize('arch', ['x86_64'])
def test_fixing_a_driver_as_the_manual_does(arch, tmp_path):
    """The tree is the bundled kernel's, less the fix that the page makes."""
    bundled.kernel(ARCHITECTURES[arch])
    fix, = bundled.SERIES.glob('0008-*')
    with bundled.work_tree(ARCHITECTURES[arch]) as original:
        original.make('vmlinux')
        # In a copy objtool is built again, and so is all that it checks.
        (tmp_path / 'build').symlink_to(original.output)
        (tmp_path / 'linux').symlink_to(original.source)
        subprocess.run(['patch', '--reverse', '-p1', '-i', fix],
                       cwd=original.source, check=True)
        assert pages.follow('docs/fix-a-driver.md', tmp_path) == 4
