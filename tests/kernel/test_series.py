# SPDX-License-Identifier: GPL-2.0-or-later
"""The series as a maintainer receives it."""

import shutil
import subprocess

import pytest

from harness import CHECKOUT
from provisioning import bundled, git, overlay
from provisioning.architectures import ARCHITECTURES

SCRIPT = CHECKOUT / 'scripts/kernel-tree'

# Where the files are that only one architecture builds.
OWNERS = {'arch/loongarch': 'loongarch64', 'arch/x86': 'x86_64',
          'arch/powerpc': 'ppc64le', 'drivers/hwtracing': 'aarch64'}


def touched():
    return {name for patch in bundled.patches()
            for name in overlay.touched_files(patch)}


def test_the_series_survives_git_am_and_export(tmp_path):
    # Only the files that it touches: git takes a minute for all of Linux.
    for name in touched():
        if (bundled.pristine() / name).exists():
            (tmp_path / 'source' / name).parent.mkdir(parents=True,
                                                      exist_ok=True)
            shutil.copy(bundled.pristine() / name, tmp_path / 'source' / name)
    git.start(tmp_path / 'tree', tmp_path / 'source')
    copy = tmp_path / 'checkout'
    for name in 'scripts', 'guest-kernel-patches':
        shutil.copytree(CHECKOUT / name, copy / name)

    subprocess.run([SCRIPT, 'edit', tmp_path / 'tree'], check=True)
    for patch in copy.glob('guest-kernel-patches/*.patch'):
        patch.write_text('')
    subprocess.run([copy / 'scripts/kernel-tree', 'export', tmp_path / 'tree'],
                   check=True)
    assert {path.name: git.essence(path.read_text()) for path in
            copy.glob('guest-kernel-patches/*.patch')} == {
        path.name: git.essence(path.read_text()) for path in bundled.patches()}


def built_by(arch, name):
    return name.endswith('.c') and all(
        owner == arch for prefix, owner in OWNERS.items()
        if name.startswith(prefix))


@pytest.mark.parametrize('arch', ARCHITECTURES)
def test_each_patch_builds_without_a_warning(arch, tmp_path):
    bundled.kernel(ARCHITECTURES[arch])
    patches = bundled.patches()
    compiled = 0
    with bundled.work_tree(ARCHITECTURES[arch]) as build:
        for count, patch in enumerate(patches, start=1):
            names = [name for name in overlay.touched_files(patch)
                     if built_by(arch, name)]
            if not names:
                continue
            # A copy that shadows the tree, which thus needs no rebuild.
            stage = tmp_path / str(count)
            overlay.lay_over(stage, bundled.pristine(), {
                **{name: (bundled.pristine() / name).read_bytes()
                   for name in touched()
                   if (bundled.pristine() / name).exists()},
                **overlay.patched_files(bundled.pristine(), patches[:count])})
            for name in names:
                assert warnings(build, stage, name) == '', patch.name
                compiled += 1
    assert compiled


def warnings(build, stage, name):
    """Compile the staged file with the command that kbuild recorded."""
    source = build.source / name
    record = (build.output / name).with_name(f'.{source.stem}.o.cmd')
    command = record.read_text().split(':= ')[1].split(' -c -o ')[0]
    words = [word for word in command.split(' ') if '-Wp,-MMD' not in word]
    words[1:1] = ['-fsyntax-only', f'-I{stage}/include', '-Wunused',
                  '-Wunused-but-set-variable', '-iquote', str(source.parent),
                  '-iquote', str(source.parent.parent)]
    return subprocess.run(f'{" ".join(words)} {stage / name}', shell=True,
                          cwd=build.output, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT).stdout
