# SPDX-License-Identifier: GPL-2.0-or-later
"""The bundled kernel: Debian's Linux 6.12 with guest-kernel-patches/."""

import contextlib
import os
import shutil
from pathlib import Path
from typing import Iterator

from . import cache, debian, kbuild, overlay, precompiled, sources
from .architectures import ARCHITECTURES, Architecture
from .cache import CHECKOUT
from .kernel import Kernel
from .process import SetupError, progress, run
from .wanted import LINUX_SOURCE

SERIES = CHECKOUT / 'guest-kernel-patches'

# Each name that --kernel takes, and the config fragments that it adds.
FLAVOURS = {'bundled': (), 'bundled-lockdep': ('lockdep',)}

# Without these, every build differs and names the machine that made it.
IDENTITY = ('KBUILD_BUILD_USER=perfvm', 'KBUILD_BUILD_HOST=perfvm',
            'KBUILD_BUILD_VERSION=1', 'KBUILD_BUILD_TIMESTAMP=1970-01-01')


def pristine() -> Path:
    def make(directory: Path, files: list[Path]) -> None:
        download = files[0].parent
        debian.unpack(files, download)
        run('tar', '-xf', download / f'usr/src/{LINUX_SOURCE}.tar.xz',
            '--use-compress-program=xz -T0', '--strip-components=1',
            '--no-same-owner', cwd=directory)

    return sources.entry('linux-source', "fetching Linux's source", make)


def patches() -> list[Path]:
    return [SERIES / name for name in
            (SERIES / 'series').read_text().splitlines()
            if name and not name.startswith('#')]


def affects(arch: Architecture, name: str) -> bool:
    """Whether a file that the series touches bears on this architecture."""
    return not any(name.startswith(other.kernel_paths)
                   for other in ARCHITECTURES.values() if other is not arch)


def patches_for(arch: Architecture) -> list[Path]:
    """The patches that can change this architecture's kernel."""
    return [patch for patch in patches()
            if any(affects(arch, name) for name in overlay.touched_files(patch)
                   if not name.startswith('Documentation/'))]


def fragments(arch: Architecture, flavour: str) -> list[Path]:
    return [SERIES / f'config/{name}.config'
            for name in ('common', arch.name, *FLAVOURS[flavour])]


def configure(build: kbuild.Build, parts: list[Path]) -> None:
    wanted = build.output / 'wanted.config'
    cache.write_if_changed(wanted, b''.join(map(Path.read_bytes, parts)))
    build.make(f'KCONFIG_ALLCONFIG={wanted}', 'allnoconfig')
    # Kconfig drops an option whose dependencies are unmet, without a word.
    dropped = kbuild.read_config(wanted).items() - build.config.items()
    if dropped:
        raise SetupError(f'the kernel for {build.arch.name} does not take ' +
                         ', '.join(f'CONFIG_{name}={value}'
                                   for name, value in sorted(dropped)))


@contextlib.contextmanager
def work_tree(arch: Architecture,
              flavour: str = 'bundled') -> Iterator[kbuild.Build]:
    """Lock the shared Linux tree, patch and configure it, and yield it."""
    kbuild.install_tools()
    source = pristine()

    def link_source(directory: Path) -> None:
        # Hard links are safe: patching replaces files, and never edits one.
        run('cp', '--archive', '--link', source, directory / 'src')

    tree = cache.entry('linux-tree', [sources.versions(source)], link_source)
    with cache.lock('linux-tree'):
        overlay.lay_over(tree / 'src', source,
                         overlay.patched_files(source, patches()))
        build = kbuild.Build(arch, tree / 'src',
                             tree / f'{flavour}-{arch.name}',
                             [kbuild.llvm_setting(), *IDENTITY])
        configure(build, fragments(arch, flavour))
        yield build


def inputs(arch: Architecture, flavour: str) -> list[str | Path]:
    return [sources.versions(pristine()), arch.direct_image,
            *patches_for(arch), *fragments(arch, flavour)]


def is_cached(arch: Architecture, flavour: str = 'bundled') -> bool:
    return (cache.root() / f'kernel-{flavour}-{arch.name}' /
            cache.digest(inputs(arch, flavour))).is_dir()


def kernel(arch: Architecture, flavour: str = 'bundled') -> Kernel:
    def make(directory: Path) -> None:
        label = f'building the {flavour} kernel for {arch.name}'
        progress(f'{label} (a few minutes the first time)')
        with work_tree(arch, flavour) as build:
            build.compile(label, os.path.basename(arch.direct_image),
                          env=precompiled.environment(build))
            shutil.copy(build.output / arch.direct_image, directory / 'image')
            shutil.copy(build.output / 'vmlinux', directory)
            (directory / 'release').write_text(build.release)

    entry = cache.entry(f'kernel-{flavour}-{arch.name}',
                        inputs(arch, flavour), make)
    return Kernel((entry / 'release').read_text(), entry / 'image',
                  symbols=entry / 'vmlinux')
