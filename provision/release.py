# SPDX-License-Identifier: GPL-2.0-or-later
"""A release archive: all that one guest needs, on any Linux.

launcher/vm/release.c and launcher/util/paths.c read this layout.
"""

import os
import re
import shutil
import tempfile
from pathlib import Path

from . import (cache, initramfs, kernel, notices, qemu, qemu_source, root,
               sources, toolchain)
from .architectures import Architecture
from .cache import CHECKOUT
from .process import progress, run, run_aloud

SOURCE = (*qemu_source.OWN_DIRECTORIES, 'CHANGELOG.md', 'COPYING',
          'README.md', 'action.yml', 'data', 'docs', 'guest',
          'guest-kernel-patches', 'launcher', 'meson.build', 'packaging',
          'perfvm', 'protocol', 'provision', 'pytest.ini', 'qemu-patches',
          'run-tests', 'scripts', 'tests')

# These make up most of a root's size, and our machines have no use for them.
LEFT_OUT = ('share/doc', 'share/info', 'share/locale', 'share/man',
            *(f'lib/modules/*/kernel/{name}' for name in (
                'sound', 'drivers/comedi', 'drivers/gpu', 'drivers/iio',
                'drivers/infiniband', 'drivers/media', 'drivers/net/ethernet',
                'drivers/net/wireless', 'drivers/staging')))

# ldd doesn't list this library, which libc loads when a thread exits.
LOADED_LATE = 'libgcc_s.so.1'

TAR_OPTIONS = ('--sort=name', '--owner=0', '--group=0', '--numeric-owner',
               '--mode=u+w,go-w,a+rX', f'--mtime=@{root.IMAGE_TIME}')


def copy_source(destination: Path) -> str:
    """Copy perfvm's source into the archive, and return a hash of it."""
    names = [path for top in SOURCE
             for path in sorted([CHECKOUT / top, *(CHECKOUT / top).rglob('*')])
             if not path.is_dir() and '__pycache__' not in path.parts]
    for path in names:
        copy = destination / path.relative_to(CHECKOUT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy, follow_symlinks=False)
    return cache.digest(names)


def launcher() -> Path:
    run_aloud(CHECKOUT / 'provision/build-launcher')
    return Path(run('sh', '-c', 'checkout=$0; '
                    '. "$0/provision/build-directory.sh"; printf %s "$build"',
                    CHECKOUT), 'perfvm')


def add_program(program: Path, starter: Path) -> set[Path]:
    """Add a program with its loader and libraries, behind launcher/starter.c.

    Return the host's libraries that were copied, for the manifest.
    """
    libraries = starter.parent / 'lib'
    libraries.mkdir(parents=True)
    run('gcc', '-static', '-O2', '-s', '-D_GNU_SOURCE', '-o', starter,
        CHECKOUT / 'launcher/starter.c')
    run('strip', '-o', libraries / f'{starter.name}.bin', program)
    listing = run('ldd', program, env={'PATH': os.defpath})
    loader, = map(Path, re.findall(r'^\s(/\S+) \(', listing, re.M))
    files = {Path(name) for name in re.findall(r'=> (/\S+)', listing)}
    libc, = (file for file in files if file.name == 'libc.so.6')
    files.add(libc.with_name(LOADED_LATE))
    for file in files:
        shutil.copy(file, libraries)
    shutil.copy(loader, libraries / starter.name)
    return files


def add_root(image: Path, guest: Path, licences: Path) -> None:
    tree = guest / 'tree/usr'
    tree.mkdir(parents=True)
    run('/sbin/debugfs', '-R', 'rdump / .', image, cwd=tree)
    notices.copy_licences(tree.parent, licences)
    for pattern in 'lost+found', *LEFT_OUT:
        for path in tree.glob(pattern):
            shutil.rmtree(path)
    root.make_image(tree, guest / 'root.img')
    shutil.rmtree(tree.parent)
    shutil.copy(image.with_name('versions'), guest)


def add_guest(arch: Architecture, guest: Path, licences: Path) -> list[Path]:
    """Add a guest's files, and return the cache entries they came from."""
    stock = kernel.stock(arch)
    image, firmware = root.image(arch), qemu.firmware(arch)
    progress(f'packing the guest for {arch.name}')
    add_root(image, guest, licences)
    shutil.copy(kernel.boot_image(arch), guest / 'kernel')
    shutil.copy(initramfs.image(arch, stock), guest)
    shutil.copytree(firmware, guest / 'firmware',
                    ignore=shutil.ignore_patterns('usr', 'versions'))
    entries = [stock.image.parent, firmware, toolchain.sysroot(arch)]
    for entry in entries:
        notices.copy_licences(entry, licences)
    notices.copy_qemu_licences(licences)
    return [qemu_source.pristine(), image.parent, *entries]


def lay_out(arch: Architecture, top: Path) -> None:
    guest, licences = top / 'guests' / arch.name, top / 'licences'
    build = copy_source(top / 'source')
    host_files = add_program(launcher(), top / 'perfvm')
    emulator = qemu.emulator(arch)
    host_files |= add_program(emulator, guest / 'qemu')
    shutil.copy(emulator.with_name(os.path.basename(qemu.MODEL)), guest)
    entries = add_guest(arch, guest, licences)
    (guest / 'MANIFEST').write_text(
        notices.manifest(entries, host_files, licences))
    (guest / 'unlocked').write_text(sources.unlocked(entries))
    for directory in top, guest:
        (directory / 'build').write_text(f'{build}\n')
    for name in 'README.md', 'CHANGELOG.md', 'COPYING', 'docs':
        (top / name).symlink_to(f'source/{name}')


def build(arch: Architecture, output: Path, level: int) -> None:
    """Write the archive under another name, and rename it when complete."""
    with tempfile.TemporaryDirectory(dir=output.parent,
                                     prefix='.perfvm-') as scratch:
        lay_out(arch, Path(scratch, 'perfvm'))
        progress(f'compressing {output}')
        run('tar', *TAR_OPTIONS, '-I', f'zstd -{level} -T0 --long', '-cf',
            'archive', 'perfvm', cwd=Path(scratch))
        Path(scratch, 'archive').rename(output)
