# SPDX-License-Identifier: GPL-2.0-or-later
"""Which parts of our QEMU may depend on which."""

import re
import subprocess
from collections import namedtuple

import pytest

from harness import CHECKOUT
from provision import overlay, qemu, qemu_source

ENGINE, JOURNAL, REPEATABLE = FOLDERS = 'pmu', 'journal', 'repeatable'

Linkage = namedtuple('Linkage', 'defined used')


def sources(folder):
    """In the order of the folder's meson.build, from the bottom up."""
    build = (CHECKOUT / 'accel' / folder / 'meson.build').read_text()
    return [name for name in re.findall(r"'([\w-]+\.c)'", build)
            if name != 'stubs.c']


def symbols(path, *options):
    return set(subprocess.check_output(['nm', '-j', *options, path],
                                       text=True).split())


@pytest.fixture(scope='module')
def linkage():
    """For each (folder, file): the symbols that it defines and uses."""
    files = [(folder, name) for folder in FOLDERS for name in sources(folder)]
    files += [('tcg', path.name) for path in CHECKOUT.glob('accel/tcg/*.c')]
    with qemu.work_tree() as build:
        targets = subprocess.check_output(['ninja', '-t', 'targets', 'all'],
                                          cwd=build, text=True)
        objects = [re.search(rf'^\S+/accel_{folder}_{name}\.o', targets,
                             re.M)[0] for folder, name in files]
        qemu.ninja('building the engine', build, *objects)
        return {file: Linkage(
            symbols(build / name, '--defined-only', '--extern-only'),
            symbols(build / name, '--undefined-only'))
            for file, name in zip(files, objects)}


def of_folder(linkage, folder):
    files = [value for key, value in linkage.items() if key[0] == folder]
    return Linkage(set().union(*(file.defined for file in files)),
                   set().union(*(file.used for file in files)))


@pytest.mark.parametrize('folder', FOLDERS)
def test_each_file_uses_only_those_below_it(linkage, folder):
    assert set(sources(folder)) == {
        path.name for path in CHECKOUT.glob(f'accel/{folder}/*.c')
    } - {'stubs.c'}
    above = set()
    for name in reversed(sources(folder)):
        assert not linkage[folder, name].used & above, name
        above |= linkage[folder, name].defined
    assert above


@pytest.mark.parametrize('user, other', [
    (ENGINE, JOURNAL), (ENGINE, REPEATABLE), (JOURNAL, REPEATABLE),
    (REPEATABLE, JOURNAL)])
def test_a_folder_does_not_use_one_above_or_beside_it(linkage, user, other):
    assert not (of_folder(linkage, user).used &
                of_folder(linkage, other).defined)
    for path in CHECKOUT.glob(f'accel/{user}/*.[ch]'):
        assert f'#include "accel/{other}' not in path.read_text(), path


@pytest.mark.parametrize('folder', [JOURNAL, REPEATABLE, 'tcg'])
def test_others_use_only_the_public_part_of_the_engine(linkage, folder):
    public = {word for path in CHECKOUT.glob('include/accel/pmu/*.h')
              for word in re.findall(r'\w+', path.read_text())}
    used = of_folder(linkage, folder).used & of_folder(linkage, ENGINE).defined
    assert used and used <= public
    for path in CHECKOUT.glob(f'accel/{folder}/*.[ch]'):
        for header in re.findall(r'#include "(.*pmu/.*)"', path.read_text()):
            assert (CHECKOUT / 'include' / header).exists(), path


def test_dispatch_knows_nothing_of_the_engine(linkage):
    assert not (linkage['tcg', 'tb-dispatch.c'].used &
                of_folder(linkage, ENGINE).defined)


def test_qemus_own_files_include_no_header_of_an_x86_vendor():
    for patch in qemu_source.patches():
        assert not re.search(r'#include ".*-pmu/', patch.read_text()), patch


def test_the_fixes_apply_to_plain_qemu_and_include_nothing_of_ours():
    fixes = sorted(qemu_source.PATCHES.glob('fixes/*.patch'))
    assert overlay.patched_files(qemu_source.pristine(), fixes)
    ours = [str(path) for path in qemu_source.own_files()]
    for fix in fixes:
        for header in re.findall(r'^\+#include "(.*)"', fix.read_text(), re.M):
            assert not any(path.endswith(f'/{header}') for path in ours), fix
