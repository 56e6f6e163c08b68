# SPDX-License-Identifier: GPL-2.0-or-later
"""Build QEMU, with our code or unmodified, from one set of flags."""

import contextlib
import os
import re
import shutil
from pathlib import Path
from typing import Iterator

from . import cache, debian, overlay, qemu_source, sources
from .architectures import ARCHITECTURES, Architecture
from .process import progress, run, run_with_progress
from .qemu_source import NO_CHANGES, Changes

# All targets are configured so that they share objects; each is built only
# when it is asked for.
CONFIGURE_FLAGS = (
    '--target-list=' + ','.join(f'{arch.qemu_target}-softmmu'
                                for arch in ARCHITECTURES.values()),
    '--python=/usr/bin/python3', '--without-default-features',
    '--enable-tcg', '--enable-plugins', '--enable-fdt=system',
    '--enable-virtfs', '--enable-attr', '--enable-slirp',
    '--enable-seccomp', '--enable-stack-protector',
    '--disable-download', '--disable-install-blobs', '--disable-docs',
    '--disable-debug-info', '--disable-werror', '--disable-qom-cast-debug',
)

# QEMU's own plugins, with which tests and benchmarks compare our counts.
UPSTREAM_PLUGINS = ('tests/tcg/plugins/libinsn.so',
                    'contrib/plugins/libcache.so',
                    'contrib/plugins/libexeclog.so')
MODEL = 'plugins/model/libperfvm-model.so'


def build_tools() -> Path:
    return sources.unpacked('qemu-build-tools', "fetching QEMU's build tools")


def python_tools() -> Path:
    return build_tools() / 'usr/lib/python3/dist-packages'


def build_environment() -> dict[str, str]:
    return {**os.environ,
            'PATH': f'{build_tools()}/usr/bin:{os.environ["PATH"]}',
            'PYTHONPATH': str(python_tools()),
            'NINJA_STATUS': '@%p '}


@contextlib.contextmanager
def work_tree(changes: Changes | None = None) -> Iterator[Path]:
    """Lock QEMU's tree, apply `changes`, and yield its build directory.

    By default the changes are those of the checkout.
    """
    changes = changes or qemu_source.read_changes()
    source = qemu_source.pristine()
    name = 'qemu-tree-unmodified' if changes is NO_CHANGES else 'qemu-tree'
    tree = cache.entry(name, [sources.versions(source), *CONFIGURE_FLAGS],
                       lambda _: None)
    with cache.lock(name):
        # Meson records absolute paths, so configure here rather than in
        # cache.entry(), which would rename the directory afterwards.
        configured = tree / 'configured'
        if not configured.exists():
            progress('configuring QEMU')
            cache.remove(tree / 'src')
            cache.remove(tree / 'build')
            shutil.copytree(source, tree / 'src', symlinks=True)
            (tree / 'build').mkdir()
        overlay.lay_over(tree / 'src', source, changes.changed_files())
        if not configured.exists():
            run('../src/configure', *CONFIGURE_FLAGS, cwd=tree / 'build',
                env=build_environment())
            configured.touch()
        yield tree / 'build'


def percent_done(line: str) -> str | None:
    status = re.match(r'@ *(\d+%)', line)
    return status[1] if status else None


def ninja(label: str, build: Path, *targets: str) -> None:
    run_with_progress(label, percent_done, 'ninja', '-C', build, *targets,
                      env=build_environment())


def program_name(arch: Architecture) -> str:
    return f'qemu-system-{arch.qemu_target}'


def inputs(changes: Changes) -> list[str]:
    return [sources.versions(qemu_source.pristine()), *CONFIGURE_FLAGS,
            *changes.key()]


def emulator(arch: Architecture, modified: bool = True) -> Path:
    program = program_name(arch)
    targets = [program, *UPSTREAM_PLUGINS, *[MODEL] * modified]
    changes = qemu_source.read_changes() if modified else NO_CHANGES

    def make(directory: Path) -> None:
        progress(f'building {program} (a few minutes the first time)')
        with work_tree(changes) as build:
            ninja(f'building {program}', build, *targets)
            for name in targets:
                shutil.copy(build / name, directory)

    name = f'qemu-{arch.name}' + ('' if modified else '-unmodified')
    return cache.entry(name, [*inputs(changes), *targets], make) / program


def firmware(arch: Architecture) -> Path:
    def make(directory: Path, files: list[Path]) -> None:
        whole = directory / 'whole'
        debian.unpack(files, whole)
        for name in arch.firmware_files:
            shutil.copy(whole / 'usr/share' / name, directory)
        shutil.copytree(whole / 'usr/share/doc', directory / 'usr/share/doc')
        shutil.rmtree(whole)
        shutil.copy(qemu_source.pristine() / 'pc-bios/pnv-pnor.bin', directory)

    return sources.entry(f'firmware-{arch.name}',
                         f'fetching the firmware for {arch.name}', make,
                         arch.firmware_files)
