# SPDX-License-Identifier: GPL-2.0-or-later
"""The manual is true: its commands work, and its paths and links exist."""

import re
import shutil

from harness import CHECKOUT, compile_program, pages
from provision import kernel
from provision.architectures import ARCHITECTURES

CODE = ('accel', 'data', 'guest', 'hw', 'launcher', 'plugins', 'protocol',
        'provision', 'scripts', 'target')
TOP_FOLDERS = (*CODE, 'docs', 'guest-kernel-patches', 'include', 'packaging',
               'qapi', 'qemu-patches', 'tests')
PAGES = CHECKOUT / 'README.md', *sorted(CHECKOUT.glob('docs/*.md'))


def test_the_readme(tmp_path):
    shutil.copy(CHECKOUT / 'README.md', tmp_path)
    compile_program('x86_64', 'regression.c', tmp_path / 'prog', '-DEXTRA=0')
    # tests/kernel/test_developer_loop.py has a real tree.
    (tmp_path / 'linux').symlink_to(kernel.boot_image(ARCHITECTURES['x86_64']))
    assert pages.follow('README.md', tmp_path, leave_out=['./run-tests']) == 14
    assert '>by_value<' in (tmp_path / 'flamegraph.svg').read_text()


def test_finding_a_regression(tmp_path):
    assert pages.follow('docs/find-a-regression.md', tmp_path) == 6


def test_kvm_inside_the_guest(tmp_path):
    for arch in 'x86_64', 'aarch64':
        name = f'kvm-loop-{arch}'
        compile_program(arch, f'{name}.c', tmp_path / name)
    assert pages.follow('docs/kvm.md', tmp_path) == 4


def prose(page):
    """The page without its blocks of code."""
    return re.sub(r'^```.*?^```|(?<=\n\n)(    [^\n]*\n)+', '',
                  page.read_text(), flags=re.M | re.S)


def named_paths(page):
    """The paths of the checkout that stand in backquotes."""
    return re.findall(rf'`((?:{"|".join(TOP_FOLDERS)})/[^` ]*)', prose(page))


def anchors(page):
    """As GitHub makes them from the headings."""
    return {re.sub(r'[^\w -]', '', heading.lower()).replace(' ', '-')
            for heading in re.findall(r'^#+ (.*)', prose(page), re.M)}


def test_the_architecture_page_names_every_source_folder():
    """A folder below the second level belongs to its parent."""
    folders = {'/'.join(path.relative_to(CHECKOUT).parent.parts[:2]) + '/'
               for top in CODE for path in (CHECKOUT / top).rglob('*')
               if path.is_file() and path.suffix != '.pyc'}
    named = named_paths(CHECKOUT / 'docs/architecture.md')
    assert {folder for folder in folders
            if not any(path.startswith(folder) for path in named)} == set()


def test_every_named_path_exists():
    assert [(page.name, path) for page in PAGES for path in named_paths(page)
            if not any(CHECKOUT.glob(path.replace('ARCH', '*')))] == []


def test_every_link_resolves():
    broken = []
    for page in *PAGES, CHECKOUT / 'CHANGELOG.md':
        for link in re.findall(r'\]\((?!https?:)(\S+?)\)', prose(page)):
            name, _, anchor = link.partition('#')
            target = page.parent / name if name else page
            if not target.exists() or anchor and anchor not in anchors(target):
                broken.append((page.name, link))
    assert broken == []
