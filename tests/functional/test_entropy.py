# SPDX-License-Identifier: GPL-2.0-or-later
"""Under stat, entropy is the kernel's own, and follows the seed alone."""

import pytest

from harness import ARCHES, compile_program, perfvm
from harness.launcher_fixtures import in_empty_directory  # noqa: F401


def draw(arch, *options, laps=0, padding=1, arguments=('1',)):
    compile_program(arch, 'entropy.c', 'program', f'-DLAPS={laps}',
                    f'-DPADDING={padding}')
    words = perfvm('stat', '--arch', arch, *options, './program', *arguments,
                   check=True).stdout.split()
    assert len(set(words)) == len(words) == 7
    return words


@pytest.mark.parametrize('arch', ARCHES)
def test_an_unrelated_edit_moves_no_entropy(arch):
    assert draw(arch) == draw(arch, laps=30_000_000, padding=300_000,
                              arguments=('1', 'unused' * 100))


def test_another_seed_gives_other_entropy():
    assert not {*draw('x86_64')} & {*draw('x86_64', '--seed=1')}


def test_the_devices_have_no_end():
    draw('x86_64', '--model=off', arguments=('5',))
