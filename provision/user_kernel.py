# SPDX-License-Identifier: GPL-2.0-or-later
"""The kernel that --kernel DIR builds in a user's own tree."""

import os
import platform
import re
import shutil
from pathlib import Path

from . import cache, kbuild, root
from .architectures import ARCHITECTURES, Architecture
from .kernel import Kernel
from .process import SetupError, progress

BUILT_IN = ('BINFMT_ELF', 'BINFMT_SCRIPT', 'BLK_DEV_INITRD', 'DEVTMPFS',
            'PROC_FS', 'SYSFS', 'SIGNALFD', 'FUTEX', 'PERF_EVENTS')
BUILT_IN_OR_MODULE = ('VIRTIO_PCI', 'VIRTIO_CONSOLE', 'VIRTIO_BLK', 'EXT4_FS',
                      'VIRTIO_FS')


def locate(directory: Path) -> tuple[Path, Path]:
    """Return the source and the output directory, given either of them."""
    if (directory / 'source').is_symlink():
        source, output = (directory / 'source').resolve(), directory
    else:
        source = directory
        output = directory / os.environ.get('KBUILD_OUTPUT', '')
    if not (source / 'Kbuild').is_file():
        raise SetupError(f'{directory} is neither a Linux source tree nor '
                         'the O= directory of one')
    if not (output / '.config').is_file():
        raise SetupError(
            f'{output} has no .config. Configure the kernel first, or for an '
            'O= build name that directory, with --kernel or KBUILD_OUTPUT.')
    return source, output.resolve()


def check_config(arch: Architecture, output: Path) -> None:
    config = kbuild.read_config(output / '.config')
    if arch.kconfig not in config:
        others = [f'--arch {other.name}' for other in ARCHITECTURES.values()
                  if other.kconfig in config]
        raise SetupError(f'{output}/.config is not for {arch.name}' +
                         ''.join(f'; use {other}' for other in others))
    built_in = [*BUILT_IN, *arch.kernel_needs]
    if image_name(arch, config) == arch.fallback_image:
        built_in += arch.fallback_needs
    lacking = [f'CONFIG_{name}=y' for name in built_in
               if config.get(name) != 'y']
    lacking += [f'CONFIG_{name}=y (or m)' for name in BUILT_IN_OR_MODULE
                if name not in config]
    if lacking:
        raise SetupError('\n  '.join(
            [f'{output}/.config lacks what perfvm needs:', *lacking]))


def image_name(arch: Architecture, config: dict[str, str]) -> str:
    if all(config.get(name) == 'y' for name in arch.direct_needs):
        return arch.direct_image
    return arch.fallback_image


def last_compiler(arch: Architecture, output: Path) -> str:
    """The compiler that last built this tree, or that it is configured for.

    With any other compiler command, kbuild would compile everything again.
    """
    record = output / 'init/.main.o.cmd'
    used = record.exists() and re.search(r':= (.*?) -Wp,', record.read_text())
    if used:
        return used[1]
    config = kbuild.read_config(output / '.config')
    if 'CC_IS_CLANG' in config:
        versioned = f'clang-{int(config["CLANG_VERSION"]) // 10000}'
        return versioned if shutil.which(versioned) else 'clang'
    return 'gcc' if platform.machine() == arch.name else f'{arch.triple}-gcc'


def toolchain_settings(arch: Architecture, output: Path) -> list[str]:
    if {'LLVM', 'CROSS_COMPILE'} & set(os.environ):
        return []
    compiler = last_compiler(arch, output)
    program = compiler.split()[-1]
    if not shutil.which(program):
        raise SetupError(f'{output} is configured for {program}, which is '
                         'missing. LLVM or CROSS_COMPILE chooses another.')
    prefix, family, suffix = program.rpartition(
        'clang' if 'clang' in program else 'gcc')
    if family == 'gcc':
        return [f'CC={compiler}', f'CROSS_COMPILE={prefix}']
    if 'LD_IS_LLD' in kbuild.read_config(output / '.config'):
        return [f'CC={compiler}', f'LLVM={prefix or suffix or 1}']
    return [f'CC={compiler}', f'CROSS_COMPILE={arch.triple}-']


def install_modules(build: kbuild.Build) -> Path | None:
    """Return a cache entry with lib/modules and a disk image of it, if any."""
    order = build.output / 'modules.order'
    names = order.read_text().split() if 'MODULES' in build.config else []
    if not names:
        return None

    def make(directory: Path) -> None:
        progress('installing its modules')
        build.make(f'INSTALL_MOD_PATH={kbuild.plain(directory)}',
                   'INSTALL_MOD_STRIP=1', 'modules_install')
        root.make_image(directory / 'lib/modules', directory / 'modules.img')

    return cache.entry(
        f'modules-{build.arch.name}',
        [build.release, *(cache.stamp((build.output / name).with_suffix('.ko'))
                          for name in names)], make)


def kernel(arch: Architecture, directory: Path) -> Kernel:
    source, output = locate(directory.resolve())
    check_config(arch, output)
    build = kbuild.Build(arch, source, output,
                         toolchain_settings(arch, output))
    image = Path(image_name(arch, build.config))
    with cache.lock(f'kernel-tree-{cache.digest([str(output)])}'):
        progress(f'building what changed in {output}')
        build.compile('building the kernel', image.name,
                      *['modules'] * ('MODULES' in build.config))
        installed = install_modules(build)
    return Kernel(build.release, output / image,
                  installed and installed / 'lib/modules' / build.release,
                  symbols=output / 'vmlinux',
                  modules_image=installed and installed / 'modules.img')
