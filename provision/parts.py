# SPDX-License-Identifier: GPL-2.0-or-later
"""Make the parts of a virtual machine, and print their paths as a key file.

With --for-reuse, the output also lists the files that the parts depend on. The
launcher stores it, and runs set-up again only when one of those changes.
"""

import argparse
import os
import signal
import sys
from pathlib import Path
from typing import Iterator, Mapping

from . import (bundled, cache, initramfs, kernel, qemu, qemu_source, root,
               user_kernel, user_perf)
from .architectures import ARCHITECTURES, Architecture
from .sources import unlocked

PARTS = ('qemu', 'firmware', 'guest')


def is_tree(kernel_name: str | None) -> bool:
    return (kernel_name not in bundled.FLAVOURS and
            os.path.isdir(kernel_name or ''))


def choose_kernel(arch: Architecture, name: str | None) -> kernel.Kernel:
    if name in bundled.FLAVOURS:
        return bundled.kernel(arch, name)
    if name and is_tree(name):
        return user_kernel.kernel(arch, Path(name))
    # A user's image may be Debian's own kernel, so offer it Debian's modules.
    return kernel.stock(arch)._replace(
        image=Path(name) if name else kernel.boot_image(arch))


def make(part: str, options: argparse.Namespace) -> dict[str, Path | None]:
    arch = ARCHITECTURES[options.arch]
    if part == 'qemu':
        return {part: qemu.emulator(arch)}
    if part == 'firmware':
        return {part: qemu.firmware(arch)}
    # Check the user's arguments before any step that takes minutes.
    if options.perf:
        user_perf.check(arch, options.perf)
    root_image = root.image(arch, options.package)
    chosen = choose_kernel(arch, options.kernel)
    return {'root': root_image, 'kernel': chosen.image,
            'symbols': chosen.symbols, 'modules': chosen.modules_image,
            'snapshots': cache.root() / 'snapshots',
            'translations': cache.root() / 'translations',
            'initramfs': initramfs.image(arch, chosen, options.perf)}


def sources(options: argparse.Namespace) -> Iterator[Path]:
    """The files that the parts are made from, and their directories.

    A directory's time changes when a file is added to it.
    """
    tops = [qemu_source.PATCHES, *(cache.CHECKOUT / name for name in (
        *qemu_source.OWN_DIRECTORIES, 'data', 'guest', 'protocol'))]
    if options.kernel in bundled.FLAVOURS:
        tops.append(bundled.SERIES)
    elif options.kernel:
        yield Path(options.kernel)
    yield from Path(__file__).parent.glob('*.py')
    for top in tops:
        yield top
        yield from filter(Path.exists, top.rglob('[!.]*'))


def stamp(path: Path) -> bytes:
    """Identify a file's version, as launcher/vm/setup.c does."""
    status = path.stat()
    return b'%d:%d:%d %s' % (status.st_ino, status.st_size,
                             status.st_mtime_ns, bytes(path))


def numbered(values: list[bytes]) -> dict[str, bytes]:
    return {str(number): value for number, value in enumerate(values)}


def print_group(name: str, values: Mapping[str, bytes]) -> None:
    sys.stdout.buffer.write(f'[{name}]\n'.encode() + b''.join(
        b'%s=%s\n' % (key.encode(),
                      value.replace(b'\\', b'\\\\').replace(b'\n', b'\\n'))
        for key, value in values.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--arch', choices=ARCHITECTURES, required=True)
    parser.add_argument('--package', action='append', default=[],
                        help='add a Debian package to the root')
    parser.add_argument('--kernel', help=f'{", ".join(bundled.FLAVOURS)}, a '
                        "Linux tree or an image (default: Debian's)")
    parser.add_argument('--perf', type=Path, help="to replace Debian's")
    parser.add_argument('--for-reuse', action='store_true',
                        help='list what the parts depend on')
    parser.add_argument('parts', nargs='+', choices=PARTS)
    options = parser.parse_args()
    # The modes of files in the cache become their modes in the guest.
    os.umask(0o022)
    # Unwind as for Ctrl-C, which stops the tool that is running.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Stamp the sources before building, so that the next run notices an edit
    # made during the build.
    stamps = list(map(stamp, sources(options)))
    paths = {name: bytes(path) for part in options.parts
             for name, path in make(part, options).items() if path}
    # Two results can't be reused. Only a Linux tree's own build knows whether
    # the tree has changed, and the warning about a user's perf is due on every
    # run.
    if options.for_reuse and not (is_tree(options.kernel) or options.perf):
        stamps += [stamp(path) for entry in cache.used_entries
                   for path in entry.iterdir() if path.is_file()]
        print_group('entries', numbered([*map(bytes, cache.used_entries)]))
        print_group('files', numbered(stamps))
    if others := unlocked(cache.used_entries):
        paths['unlocked'] = others.encode()
    print_group('parts', paths)
    print_group('end', {})
