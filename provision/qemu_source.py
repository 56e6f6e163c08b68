# SPDX-License-Identifier: GPL-2.0-or-later
"""QEMU's source from Debian, and the files that perfvm lays over it."""

import hashlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

from . import overlay, sources
from .cache import CHECKOUT
from .process import run

# These directories of the checkout have the same place in QEMU's tree.
OWN_DIRECTORIES = ('accel', 'hw', 'include', 'plugins', 'qapi', 'target')
PATCHES = CHECKOUT / 'qemu-patches'


def pristine() -> Path:
    def make(directory: Path, files: list[Path]) -> None:
        download = files[0].parent
        run('tar', '-xf', next(download.glob('*.orig.tar.*')),
            '--strip-components=1', '--no-same-owner', cwd=directory)
        run('tar', '-xf', next(download.glob('*.debian.tar.*')), cwd=download)
        # Debian strips the firmware blobs that the build would unpack.
        run('patch', '-p1', '--fuzz=0', '-i',
            download / 'debian/patches/skip-unpack-edk2-blobs.patch',
            cwd=directory)

    return sources.entry('qemu-source', "fetching QEMU's source", make)


def own_files() -> list[Path]:
    return sorted(path for name in OWN_DIRECTORIES
                  for path in (CHECKOUT / name).rglob('[!.]*[!~]')
                  if path.is_file())


def patches() -> list[Path]:
    """In the order of application: the fixes first, as they need no hook."""
    return sorted(PATCHES.rglob('*.patch'))


@dataclass(frozen=True)
class Changes:
    """Our files and patches by name, as they were at one moment.

    A build's key and its tree both come from one of these, so an edit while
    the build waits for its turn can't be stored under the old key.
    """
    files: dict[str, bytes]
    patches: dict[str, bytes]

    def key(self) -> list[str]:
        return [f'{name} {hashlib.sha256(content).hexdigest()}'
                for name, content in {**self.files, **self.patches}.items()]

    def changed_files(self) -> dict[str, bytes]:
        """Every file in which our tree differs from the pristine one."""
        with tempfile.TemporaryDirectory() as scratch:
            copies = [Path(scratch) / name for name in self.patches]
            for copy in copies:
                copy.write_bytes(self.patches[copy.name])
            return {**overlay.patched_files(pristine(), copies), **self.files}


NO_CHANGES = Changes({}, {})


def read_changes() -> Changes:
    return Changes({str(path.relative_to(CHECKOUT)): path.read_bytes()
                    for path in own_files()},
                   {path.name: path.read_bytes() for path in patches()})
