# SPDX-License-Identifier: GPL-2.0-or-later
"""The manual is true: its commands work, and it names the files there are."""

import re
import shutil

from harness import CHECKOUT, compile_program, pages
from provision import kernel
from provision.architectures import ARCHITECTURES

CODE = ('accel', 'data', 'guest', 'hw', 'launcher', 'plugins', 'protocol',
        'provision', 'scripts', 'target')


def test_the_readme(tmp_path):
    shutil.copy(CHECKOUT / 'README.md', tmp_path)
    compile_program('x86_64', 'regression.c', tmp_path / 'prog', '-DEXTRA=0')
    # tests/kernel/test_developer_loop.py has a real tree.
    (tmp_path / 'linux').symlink_to(kernel.boot_image(ARCHITECTURES['x86_64']))
    assert pages.follow('README.md', tmp_path, leave_out=['./run-tests']) == 14
    assert '>by_value<' in (tmp_path / 'flamegraph.svg').read_text()


def test_finding_a_regression(tmp_path):
    assert pages.follow('docs/find-a-regression.md', tmp_path) == 6


def test_the_architecture_page_has_every_file():
    page = (CHECKOUT / 'docs/architecture.md').read_text()
    named = set()
    for folder, cell in re.findall(r'^#+ .*`(\S+/)`$|^\| (`.*?) \|', page,
                                   re.M):
        if folder:
            top = CHECKOUT / folder
        for name in re.findall(r'`([^` ]+)`', cell):
            assert (found := set(top.glob(name))), name
            named |= found
    files = {path for name in CODE
             for path in (CHECKOUT / name).rglob('[!._]*')
             if path.is_file() and not re.search(
                 r'(\.h|\.pyc|meson\.build|Kconfig|trace-events)$', path.name)}
    assert files - named == set()
