# SPDX-License-Identifier: GPL-2.0-or-later
"""The initramfs: our init, and the modules that it needs to go further."""

import lzma
import stat
from pathlib import Path
from typing import List, Tuple

from . import cache, kernel, toolchain
from .architectures import Architecture
from .cache import CHECKOUT
from .process import SetupError, progress, run

INIT_FLAGS = ('-static', '-O2', '-s', '-D_GNU_SOURCE',
              f'-I{CHECKOUT}/launcher')

# What init needs to reach the host, the root image and the share.
BOOT_MODULES = ('virtio_pci', 'virtio_console', 'virtio_blk', 'ext4',
                '9pnet_virtio', '9p', 'configfs')


def cpio(members: List[Tuple[str, int, bytes]]) -> bytes:
    """Pack names, modes and contents in the kernel's "newc" format."""
    archive = bytearray()
    for inode, (name, mode, content) in enumerate(
            [*members, ('TRAILER!!!', 0, b'')], start=1):
        fields = (inode, mode, 0, 0, 1, 0, len(content), 0, 0, 0, 0,
                  len(name) + 1, 0)
        header = '070701' + ''.join(f'{field:08x}' for field in fields)
        for part in f'{header}{name}\0'.encode(), content:
            archive += part
            archive += bytes(-len(archive) % 4)
    return bytes(archive)


def sources() -> List[Path]:
    return sorted(path for name in ('guest', 'channel') for path in
                  (CHECKOUT / 'launcher' / name).glob('[!.]*.[ch]'))


def image(arch: Architecture) -> Path:
    stock = kernel.stock(arch)

    def make(directory: Path) -> None:
        progress(f'making the initramfs for {arch.name}')
        init = directory / 'init'
        run(*toolchain.compiler(arch), *INIT_FLAGS, '-o', init,
            *(path for path in sources() if path.suffix == '.c'))
        modules = f'boot-modules-{stock.release}'
        members = [('init', stat.S_IFREG | 0o755, init.read_bytes()),
                   (modules, stat.S_IFDIR | 0o755, b'')]
        # The host unpacks them far faster than an emulated kernel would.
        for index, path in enumerate(stock.load_order(BOOT_MODULES)):
            if path.suffix != '.xz':
                raise SetupError(f'{path} is not compressed with xz')
            members.append((f'{modules}/{index:02}-{path.stem}',
                            stat.S_IFREG | 0o644,
                            lzma.decompress(path.read_bytes())))
        (directory / 'initramfs').write_bytes(cpio(members))

    return cache.entry(f'initramfs-{arch.name}',
                       [stock.release, Path(__file__), *sources()],
                       make) / 'initramfs'
