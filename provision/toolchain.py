# SPDX-License-Identifier: GPL-2.0-or-later
"""One clang compiles for every guest, against the guest's own C library."""

import shutil
from pathlib import Path
from typing import List

from . import cache, debian
from .architectures import Architecture
from .process import progress


def llvm_tool(name: str) -> str:
    """Debian 12's default LLVM is too old for LoongArch."""
    return shutil.which(f'{name}-19') or name


def merge_usr(root: Path) -> None:
    for name in 'bin', 'sbin', 'lib', 'lib64':
        (root / 'usr' / name).mkdir(parents=True, exist_ok=True)
        if not (root / name).exists():
            (root / name).symlink_to(f'usr/{name}')


def sysroot(arch: Architecture) -> Path:
    def make(directory: Path) -> None:
        progress(f'fetching the C library for {arch.name}')
        with debian.archive(debian.GUEST_SUITE, arch.debian) as suite:
            libgcc = [name for name in suite.with_dependencies(['gcc'])
                      if name.startswith('libgcc-')]
            suite.unpack([*suite.with_dependencies(['libc6-dev']), *libgcc],
                         directory)
        merge_usr(directory)

    return cache.entry(f'sysroot-{arch.name}', [debian.GUEST_SUITE], make)


def compiler(arch: Architecture) -> List[str]:
    return [llvm_tool('clang'), f'--target={arch.triple}',
            f'--sysroot={sysroot(arch)}', f'--ld-path={llvm_tool("ld.lld")}',
            '-Wno-unused-command-line-argument']
