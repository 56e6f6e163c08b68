# SPDX-License-Identifier: GPL-2.0-or-later
"""QEMU's source from Debian, and the files that perfvm lays over it."""

import re
import shutil
import tempfile
from pathlib import Path
from typing import Dict, List

from . import cache, debian
from .cache import CHECKOUT
from .process import progress, run

# These directories of the checkout have the same place in QEMU's tree.
OWN_DIRECTORIES = ('accel', 'hw', 'include', 'qapi', 'target')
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


def overlay() -> Dict[str, bytes]:
    """Every file in which our tree differs from the pristine one."""
    touched = {name for patch in patches() for name in
               re.findall(r'^--- a/(\S+)$', patch.read_text(), re.M)}
    source = pristine()
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch)
        for name in touched:
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / name, tree / name)
        for patch in patches():
            run('patch', '-p1', '--force', '-i', patch, cwd=tree)
        files = {name: (tree / name).read_bytes() for name in touched}
    files.update((str(path.relative_to(CHECKOUT)), path.read_bytes())
                 for path in own_files())
    return files


def lay_over(tree: Path, files: Dict[str, bytes]) -> None:
    """Make `tree` pristine but for `files`, touching only what changes."""
    record = tree / '.perfvm-overlay'
    previous = record.read_text().splitlines() if record.exists() else []
    # Record first: after an interruption, the next run undoes all of it.
    cache.write_if_changed(record, '\n'.join({*previous, *files}).encode())
    source = pristine()
    for name in set(previous) - set(files):
        if (source / name).exists():
            cache.write_if_changed(tree / name, (source / name).read_bytes())
        else:
            (tree / name).unlink(missing_ok=True)
    for name, content in files.items():
        cache.write_if_changed(tree / name, content)
    cache.write_if_changed(record, '\n'.join(files).encode())
