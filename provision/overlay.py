# SPDX-License-Identifier: GPL-2.0-or-later
"""Patch a work tree so that its build redoes only what changed."""

import re
import shutil
import tempfile
from pathlib import Path
from typing import Iterable, Sequence

from . import cache
from .process import run


def touched_files(patch: Path) -> list[str]:
    return re.findall(r'^\+\+\+ b/(\S+)$', patch.read_text(), re.M)


def copy_files(source: Path, names: Iterable[str], copy: Path) -> None:
    """Copy those of the named files that exist."""
    for name in names:
        if (source / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source / name, copy / name)


def patched_files(source: Path, patches: Sequence[Path]) -> dict[str, bytes]:
    """Return the new content of each file that the patches change or add."""
    touched = {name for patch in patches for name in touched_files(patch)}
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch)
        copy_files(source, touched, tree)
        for patch in patches:
            run('patch', '-p1', '--force', '--fuzz=0', '-i', patch, cwd=tree)
        return {name: (tree / name).read_bytes() for name in touched}


def lay_over(tree: Path, source: Path, files: dict[str, bytes]) -> None:
    """Make `tree` equal `source` plus `files`, writing only what differs."""
    record = tree / '.perfvm-overlay'
    previous = record.read_text().splitlines() if record.exists() else []
    # List the files before writing any, so that a run after an interruption
    # knows which ones to restore.
    cache.write_if_changed(record,
                           '\n'.join(sorted({*previous, *files})).encode())
    for name in set(previous) - set(files):
        if (source / name).exists():
            cache.write_if_changed(tree / name, (source / name).read_bytes())
        else:
            (tree / name).unlink(missing_ok=True)
    for name, content in files.items():
        cache.write_if_changed(tree / name, content)
    cache.write_if_changed(record, '\n'.join(sorted(files)).encode())
