# SPDX-License-Identifier: GPL-2.0-or-later
"""The guest's root: Debian's packages in a read-only image of /usr."""

import os
import re
import shutil
from pathlib import Path
from typing import Iterator, Sequence

from . import cache, debian, kernel
from .architectures import Architecture
from .process import progress, run

PACKAGES = ('linux-perf', 'busybox', 'bash', 'dash', 'binutils', 'kmod',
            'libc-bin', 'ncurses-base')

# Files that packages' scripts would write, had they been run.
CONFIGURATION = {
    'passwd': 'root:x:0:0:root:/root:/bin/bash\n'
              'nobody:x:65534:65534:nobody:/:/bin/sh\n',
    'group': 'root:x:0:\nnogroup:x:65534:\n',
    'hosts': '127.0.0.1 localhost perfvm\n',
}

BLOCK_SIZE = 4096


def busybox_applets(program: Path) -> Iterator[str]:
    """Read the sorted table of names, as the host can't run the program."""
    content = program.read_bytes()
    previous = b''
    for name in content[content.index(b'[\0[[\0'):].split(b'\0'):
        if name <= previous or not re.fullmatch(rb'[\w.[-]+', name):
            return
        yield name.decode()
        previous = name


def complete_root(root: Path) -> None:
    """Leave all that the guest needs under usr/, which is the image."""
    for applet in busybox_applets(root / 'usr/bin/busybox'):
        if not any((root / 'usr' / directory / applet).exists() or
                   (root / 'usr' / directory / applet).is_symlink()
                   for directory in ('bin', 'sbin')):
            (root / 'usr/bin' / applet).symlink_to('busybox')
    for name, content in CONFIGURATION.items():
        (root / 'etc' / name).write_text(content)
    (root / 'usr/share/factory').mkdir(exist_ok=True)
    (root / 'etc').rename(root / 'usr/share/factory/etc')


def make_image(tree: Path, image: Path) -> None:
    sizes = [path.lstat().st_size for path in tree.rglob('*')]
    blocks = sum(size // BLOCK_SIZE + 2 for size in sizes) + 8192
    image.touch()
    run('/sbin/mke2fs', '-q', '-t', 'ext4', '-O', '^has_journal', '-m', '0',
        '-b', str(BLOCK_SIZE), '-N', str(len(sizes) + 256), '-d', tree,
        image, str(blocks))


def image(arch: Architecture, extra: Sequence[str] = ()) -> Path:
    packages = sorted({*PACKAGES, *extra})
    stock = kernel.stock(arch)

    def make(directory: Path) -> None:
        progress(f'making the root for {arch.name}')
        root = directory / 'root'
        with debian.archive(debian.GUEST_SUITE, arch.debian) as suite:
            versions = suite.unpack(suite.with_dependencies(packages), root)
        (directory / 'versions').write_text('\n'.join(versions) + '\n')
        complete_root(root)
        assert stock.modules
        shutil.copytree(stock.modules,
                        root / 'usr/lib/modules' / stock.release,
                        symlinks=True, copy_function=os.link)
        make_image(root / 'usr', directory / 'root.img')
        shutil.rmtree(root)

    inputs = [debian.GUEST_SUITE, stock.release, *kernel.PARTS, *packages]
    return cache.entry(f'root-{arch.name}', [*inputs, Path(__file__)],
                       make) / 'root.img'
