# SPDX-License-Identifier: GPL-2.0-or-later
"""Run each C unit test, under AddressSanitizer and UBSan."""

import subprocess
from pathlib import Path

import pytest

from harness import CHECKOUT

NAMES = sorted(path.stem for path in Path(__file__).parent.glob('test-*.c'))


@pytest.fixture(scope='module')
def build(tmp_path_factory):
    directory = tmp_path_factory.mktemp('unit')
    subprocess.run(['/usr/bin/meson', 'setup',
                    '-Db_sanitize=address,undefined',
                    '-Dc_args=-fno-sanitize-recover=all', directory, CHECKOUT],
                   check=True)
    return directory


@pytest.mark.parametrize('name', NAMES)
def test_program(build, name):
    subprocess.run(['/usr/bin/meson', 'test', '-C', build, '--print-errorlogs',
                    name], check=True)
