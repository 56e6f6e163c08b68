# SPDX-License-Identifier: GPL-2.0-or-later
"""QEMU's source from Debian, and the files that perfvm lays over it."""

import tempfile
from pathlib import Path
from typing import Dict, List

from . import cache, debian, overlay
from .cache import CHECKOUT
from .process import progress, run

# These directories of the checkout have the same place in QEMU's tree.
OWN_DIRECTORIES = ('accel', 'hw', 'include', 'plugins', 'qapi', 'target')
PATCHES = CHECKOUT / 'qemu-patches'


def pristine() -> Path:
    def make(directory: Path) -> None:
        progress("fetching QEMU's source")
        with tempfile.TemporaryDirectory(dir=directory) as scratch:
            download = Path(scratch)
            with debian.archive(debian.STABLE_SUITE) as stable:
                stable.download_source('qemu', download)
            run('tar', '-xf', next(download.glob('*.orig.tar.*')),
                '--strip-components=1', '--no-same-owner', cwd=directory)
            run('tar', '-xf', next(download.glob('*.debian.tar.*')),
                cwd=download)
            # Debian strips the firmware blobs that the build would unpack.
            run('patch', '-p1', '-i',
                download / 'debian/patches/skip-unpack-edk2-blobs.patch',
                cwd=directory)

    return cache.entry('qemu-source', [debian.STABLE_SUITE], make)


def own_files() -> List[Path]:
    return sorted(path for name in OWN_DIRECTORIES
                  for path in (CHECKOUT / name).rglob('[!.]*[!~]')
                  if path.is_file())


def patches() -> List[Path]:
    return sorted(PATCHES.glob('*.patch'))


def changed_files() -> Dict[str, bytes]:
    """Every file in which our tree differs from the pristine one."""
    return {**overlay.patched_files(pristine(), patches()),
            **{str(path.relative_to(CHECKOUT)): path.read_bytes()
               for path in own_files()}}
