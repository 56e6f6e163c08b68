# SPDX-License-Identifier: GPL-2.0-or-later
"""The series as a maintainer receives it."""

import shutil
import subprocess
from itertools import takewhile

import pytest

from harness import CHECKOUT
from provision import bundled, git, overlay
from provision.architectures import ARCHITECTURES
from provision.process import run

SCRIPT = CHECKOUT / 'scripts/kernel-tree'


def touched():
    return {name for patch in bundled.patches()
            for name in overlay.touched_files(patch)}


def copy_touched_files(tree):
    for name in touched():
        if (bundled.pristine() / name).exists():
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(bundled.pristine() / name, tree / name)


def set_up():
    """Generate each architecture's headers."""
    for arch in ARCHITECTURES.values():
        with bundled.work_tree(arch) as build:
            build.make('prepare')


def test_the_series_survives_git_am_and_export(tmp_path):
    # git takes a minute for all of Linux.
    copy_touched_files(tmp_path / 'source')
    git.start(tmp_path / 'tree', tmp_path / 'source')
    copy = tmp_path / 'checkout'
    for name in 'data', 'provision', 'scripts', 'guest-kernel-patches':
        shutil.copytree(CHECKOUT / name, copy / name)

    subprocess.run([SCRIPT, 'edit', tmp_path / 'tree'], check=True)
    for patch in copy.glob('guest-kernel-patches/*.patch'):
        patch.write_text('')
    subprocess.run([copy / 'scripts/kernel-tree', 'export', tmp_path / 'tree'],
                   check=True)
    assert {path.name: git.essence(path.read_text()) for path in
            copy.glob('guest-kernel-patches/*.patch')} == {
        path.name: git.essence(path.read_text()) for path in bundled.patches()}


def target_of(name):
    """What kbuild makes of a source file, or None."""
    return next((name[:-len(suffix)] + product for suffix, product in
                 [('.c', '.o'), ('.lds.S', '.lds')] if name.endswith(suffix)),
                None)


# With a parameter named "arch", it would wait for a whole kernel.
@pytest.mark.parametrize('target', ARCHITECTURES.values(), ids=ARCHITECTURES)
def test_each_patch_compiles_without_a_warning(target, tmp_path):
    ours = {name for name in touched()
            if bundled.affects(target, name) and target_of(name)}
    # A copy that shadows the tree, which thus needs no rebuild.
    copy_touched_files(tmp_path)
    with bundled.work_tree(target) as build:
        build.make(*map(target_of, ours))
        checked = set()
        for patch in bundled.patches():
            run('patch', '-p1', '-i', patch, cwd=tmp_path)
            for name in ours.intersection(overlay.touched_files(patch)):
                if name.endswith('.c'):
                    assert warnings(build, tmp_path, name) == '', patch.name
                    checked.add(name)
    assert checked


def warnings(build, stage, name):
    """Compile the staged file with the command that kbuild recorded."""
    directory = (build.source / name).parent
    clang, _, *flags = takewhile(lambda word: word != '-c',
                                 build.recorded_command(target_of(name)))
    return subprocess.run(
        [clang, '-fsyntax-only', f'-I{stage}/include', '-Wunused',
         '-Wunused-but-set-variable', '-iquote', directory,
         '-iquote', directory.parent, *flags, stage / name], cwd=build.output,
        text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
