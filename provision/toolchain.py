# SPDX-License-Identifier: GPL-2.0-or-later
"""One clang compiles for every guest, against the guest's own C library."""

import shutil
from pathlib import Path

from . import debian, sources
from .architectures import Architecture


def llvm_tool(name: str) -> str:
    """Prefer version 19, as Debian 12's default is too old for LoongArch."""
    return shutil.which(f'{name}-19') or name


def sysroot(arch: Architecture) -> Path:
    def make(directory: Path, files: list[Path]) -> None:
        debian.unpack(files, directory)
        for name in 'bin', 'sbin', 'lib', 'lib64':
            (directory / 'usr' / name).mkdir(parents=True, exist_ok=True)
            if not (directory / name).exists():
                (directory / name).symlink_to(f'usr/{name}')

    return sources.entry(f'sysroot-{arch.name}',
                         f'fetching the C library for {arch.name}', make)


def compiler(arch: Architecture) -> list[str]:
    return [llvm_tool('clang'), f'--target={arch.triple}',
            f'--sysroot={sysroot(arch)}', f'--ld-path={llvm_tool("ld.lld")}',
            '-Wno-unused-command-line-argument']
