# SPDX-License-Identifier: GPL-2.0-or-later
"""The end-to-end tests as `scripts/qemu-tree series` hands them to QEMU."""

import os
import re
import shutil
import subprocess

import pytest

from harness import CHECKOUT, PERFVM
from provision import qemu, qemu_source
from provision.architectures import ARCHITECTURES

NAMES = [path.stem for path in CHECKOUT.glob('tests/end-to-end/test_*.py')]


@pytest.fixture(scope='module')
def functional(tmp_path_factory):
    """QEMU's tests/functional, with the last patch of the series."""
    tree = tmp_path_factory.mktemp('qemu')
    patches = subprocess.check_output(
        [CHECKOUT / 'scripts/qemu-tree', 'series', tree / 'series'], text=True)
    shutil.copytree(qemu_source.pristine() / 'tests/functional',
                    tree / 'tests/functional')
    subprocess.run(['git', 'apply', patches.splitlines()[-1]], cwd=tree,
                   check=True)
    return tree / 'tests/functional'


def verdicts(functional, name, launcher):
    """Run a test as QEMU's meson.build does."""
    path = functional, qemu_source.pristine() / 'python', qemu.python_tools()
    result = subprocess.run(
        ['/usr/bin/python3', functional / f'{name}.py'], text=True,
        stdout=subprocess.PIPE, check=True, env={
            **os.environ, 'PERFVM': launcher,
            'PYTHONPATH': ':'.join(map(str, path)),
            'QEMU_BUILD_ROOT': functional.parents[1] / 'build',
            'QEMU_TEST_QEMU_BINARY': qemu.emulator(ARCHITECTURES['x86_64'])})
    return re.findall(r'^ok .*', result.stdout, re.M)


def test_meson_lists_each_for_its_target(functional):
    lists = re.findall(r'tests_(\w+)_system_thorough = \[(.*?)\]',
                       (functional / 'meson.build').read_text(), re.S)
    listed = {f'test_{name}' for target, names in lists
              for name in re.findall(rf"'({target}_\w+)'", names)}
    assert len(NAMES) == 5 and listed >= set(NAMES)


@pytest.mark.parametrize('name', ['test_x86_64_perfmon_v2',
                                  'test_x86_64_perf_control'])
def test_it_passes_there(functional, name):
    verdict, = verdicts(functional, name, PERFVM)
    assert 'SKIP' not in verdict


def test_each_skips_itself_without_the_launcher(functional):
    for name in NAMES:
        lines = verdicts(functional, name, 'no-such-launcher')
        assert lines and all('# SKIP' in line for line in lines)
