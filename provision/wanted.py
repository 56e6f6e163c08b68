# SPDX-License-Identifier: GPL-2.0-or-later
"""All that set-up fetches. After a change here, run scripts/update-lock."""

from typing import Callable, NamedTuple, Sequence

from .architectures import ARCHITECTURES
from .debian import GUEST_SUITE, STABLE_SUITE, Archive, Package

LINUX_SOURCE = 'linux-source-6.12'
LIBC_DEBUG = 'libc6-dbg'
ROOT = ('linux-perf', 'busybox', 'bash', 'dash', 'binutils', 'kmod',
        'libc-bin', 'ncurses-base', LIBC_DEBUG)
KERNEL_PARTS = 'linux-image-', 'linux-base-', 'linux-binary-', 'linux-modules-'


class Wanted(NamedTuple):
    names: Sequence[str]
    choose: Callable[[Archive, Sequence[str]],
                     list[Package]] = Archive.binaries
    suite: str = STABLE_SUITE
    # For sources and firmware, any architecture's index will do.
    architecture: str = 'amd64'


def with_dependencies(archive: Archive, names: Sequence[str]) -> list[Package]:
    return archive.binaries(archive.with_dependencies(names))


def with_libgcc(archive: Archive, names: Sequence[str]) -> list[Package]:
    return archive.binaries([*archive.with_dependencies(names), *(
        name for name in archive.with_dependencies(['gcc'])
        if name.startswith('libgcc-'))])


def with_kernel_parts(archive: Archive, names: Sequence[str]) -> list[Package]:
    """Follow a metapackage down to the image and the modules."""
    found = list(names)
    for package in found:
        found += [name for name in archive.depends(package)
                  if name.startswith(KERNEL_PARTS) and name not in found]
    return archive.binaries(found)


def list_wanted() -> dict[str, Wanted]:
    """The packages to fetch, by the name of the cache entry that they make."""
    table = {
        'qemu-source': Wanted(['qemu'], Archive.source_files),
        # QEMU needs a newer meson than Debian 12 has.
        'qemu-build-tools': Wanted(['meson', 'python3-pycotap']),
        'qemu-check-firmware': Wanted(['qemu-system-data', 'seabios',
                                       'ipxe-qemu']),
        'linux-source': Wanted([LINUX_SOURCE]),
    }
    for arch in ARCHITECTURES.values():
        table[f'firmware-{arch.name}'] = Wanted(arch.firmware_packages)
        for name, names, choose in [
                ('kernel', [f'linux-image-{arch.kernel_flavour}'],
                 with_kernel_parts),
                ('root', ROOT, with_dependencies),
                ('python', ['python3-minimal'], with_dependencies),
                ('sysroot', ['libc6-dev'], with_libgcc)]:
            table[f'{name}-{arch.name}'] = Wanted(names, choose, GUEST_SUITE,
                                                  arch.debian)
    return table


WANTED = list_wanted()
