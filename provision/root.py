# SPDX-License-Identifier: GPL-2.0-or-later
"""The guest's root: Debian's packages in a read-only image of /usr."""

import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Iterator, Sequence

from . import alternatives, bytecode, debian, kernel, sources
from .architectures import Architecture
from .process import run
from .wanted import LIBC_DEBUG

# Files that packages' scripts would write, had they been run.
CONFIGURATION = {
    'passwd': 'root:x:0:0:root:/root:/bin/bash\n'
              'nobody:x:65534:65534:nobody:/:/bin/sh\n',
    'group': 'root:x:0:\nnogroup:x:65534:\n',
    'hosts': '127.0.0.1 localhost perfvm\n',
}

BLOCK_SIZE = 4096
IMAGE_ID = '70657266-766d-4000-8000-000000000000'
IMAGE_TIME = 946684800
ROOT_INODE = 2
# After those that ext4 reserves, and lost+found.
FIRST_INODE = 12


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
        if not any(os.path.lexists(root / 'usr' / directory / applet)
                   for directory in ('bin', 'sbin')):
            (root / 'usr/bin' / applet).symlink_to('busybox')
    for name, content in CONFIGURATION.items():
        (root / 'etc' / name).write_text(content)
    # The usual place, usr/share/factory, belongs to systemd's package.
    factory = root / 'usr/share/perfvm-factory'
    factory.mkdir()
    (root / 'etc').rename(factory / 'etc')


def keep_only_symbols(root: Path) -> None:
    """Each perfvm stat would spend more on reading lines than on its run."""
    for path in (root / 'usr/lib/debug/.build-id').rglob('*.debug'):
        run('eu-strip', '--strip-debug', path)


def make_image(tree: Path, image: Path) -> None:
    """The same files give the same bytes, as a repeatable run needs."""
    sizes = [0 if path.is_dir() else path.lstat().st_size
             for path in tree.rglob('*')]
    blocks = sum(size // BLOCK_SIZE + 2 for size in sizes) + 8192
    env = {**os.environ, 'E2FSPROGS_FAKE_TIME': str(IMAGE_TIME),
           'LC_ALL': 'C'}
    image.touch()
    run('/sbin/mke2fs', '-q', '-t', 'ext4', '-O', '^has_journal', '-m', '0',
        '-b', str(BLOCK_SIZE), '-N', str(len(sizes) + 256), '-U', IMAGE_ID,
        '-E', f'hash_seed={IMAGE_ID},no_copy_xattrs,nodiscard,'
        'lazy_itable_init=0', '-d', tree, image, str(blocks), env=env)
    count = len({path.lstat().st_ino for path in tree.rglob('*')})
    with tempfile.NamedTemporaryFile('w') as script:
        script.writelines(
            f'set_inode_field <{inode}> {kind}time @{IMAGE_TIME}\n'
            for inode in (ROOT_INODE, *range(FIRST_INODE, FIRST_INODE + count))
            for kind in 'acm')
        script.flush()
        run('/sbin/debugfs', '-w', '-f', script.name, image, env=env)


def image(arch: Architecture, extra: Sequence[str] = ()) -> Path:
    name = f'root-{arch.name}'
    stock = kernel.stock(arch)

    def make(directory: Path, files: list[Path]) -> None:
        root = directory / 'root'
        debian.unpack(files, root)
        if LIBC_DEBUG not in extra:
            keep_only_symbols(root)
        # Among the usual packages, BusyBox has the names that they'd link.
        usual = {package.name for package in sources.locked(name)} - {*extra}
        alternatives.add_links([file for file in files if file.name.partition(
            '_')[0] not in usual], root)
        bytecode.compile_library(root)
        complete_root(root)
        assert stock.modules
        shutil.copytree(stock.modules,
                        root / 'usr/lib/modules' / stock.release,
                        symlinks=True, copy_function=os.link)
        make_image(root / 'usr', directory / 'root.img')
        shutil.rmtree(root)

    code = map(Path, (__file__, alternatives.__file__, bytecode.__file__))
    return sources.entry(name, f'making the root for {arch.name}', make,
                         [stock.versions, *code],
                         sorted({*extra})) / 'root.img'
