# SPDX-License-Identifier: GPL-2.0-or-later
"""Run each C unit test, under AddressSanitizer and UBSan."""

import subprocess
from pathlib import Path

import pytest

NAMES = sorted(path.stem for path in Path(__file__).parent.glob('test-*.c'))


@pytest.mark.parametrize('name', NAMES)
def test_program(sanitized_build, name):
    subprocess.run(['/usr/bin/meson', 'test', '-C', sanitized_build,
                    '--print-errorlogs', name], check=True)
