# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's unmodified kernel."""

import struct
from pathlib import Path
from typing import Iterable, NamedTuple

from . import cache, debian, sources
from .architectures import Architecture
from .process import run

ZSTD_MAGIC = b'\x28\xb5\x2f\xfd'


class Kernel(NamedTuple):
    release: str
    image: Path
    modules: Path | None = None
    # vmlinux, for a debugger.
    symbols: Path | None = None
    # For a kernel whose modules are not in the root.
    modules_image: Path | None = None
    # Of Debian's packages, whose revisions can share a release.
    versions: str = ''

    def load_order(self, names: Iterable[str]) -> list[Path]:
        """The files of those that are modules, each after what it needs."""
        if not self.modules:
            return []
        needs = {}
        for line in (self.modules / 'modules.dep').read_text().splitlines():
            files = line.replace(':', '').split()
            name = Path(files[0]).name.split('.')[0].replace('-', '_')
            needs[name] = files[::-1]
        return list(dict.fromkeys(self.modules / file for name in names
                                  for file in needs.get(name, [])))


def stock(arch: Architecture) -> Kernel:
    def make(directory: Path, files: list[Path]) -> None:
        debian.unpack(files, directory)
        (directory / 'lib').symlink_to('usr/lib')
        modules, = directory.glob('lib/modules/*')
        run('/sbin/depmod', '--basedir', directory, modules.name)
        # The guest has no use for a second copy in its root.
        image, = modules.glob('vmlinu[xz]')
        image.rename(directory / 'image')

    entry = sources.entry(f'kernel-{arch.name}',
                          f"fetching Debian's kernel for {arch.name}", make)
    modules, = entry.glob('usr/lib/modules/*')
    return Kernel(modules.name, entry / 'image', modules,
                  versions=sources.versions(entry))


def compressed_payload(image: bytes) -> bytes | None:
    """The kernel proper inside an x86 bzImage or an EFI zboot image."""
    if image[0x202:0x206] == b'HdrS':
        offset, length = struct.unpack_from('<II', image, 0x248)
        offset += (image[0x1f1] + 1) * 512
        # The last word is the unpacked size.
        return image[offset:offset + length - 4]
    if image[4:8] == b'zimg':
        offset, length = struct.unpack_from('<II', image, 8)
        return image[offset:offset + length]
    return None


def boot_image(arch: Architecture) -> Path:
    """The same kernel, unpacked here because the guest is slow at that."""
    packed = stock(arch).image

    def make(directory: Path) -> None:
        payload = compressed_payload(packed.read_bytes())
        if payload and payload.startswith(ZSTD_MAGIC):
            (directory / 'image.zst').write_bytes(payload)
            run('zstd', '--decompress', '--rm', directory / 'image.zst')
        else:
            (directory / 'image').hardlink_to(packed)

    name = f'kernel-image-{arch.name}'
    return cache.entry(name, [stock(arch).versions, Path(__file__)],
                       make) / 'image'
