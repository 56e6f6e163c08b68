# SPDX-License-Identifier: GPL-2.0-or-later
"""Patch a work tree so that its build redoes only what changed."""

import re
import shutil
import tempfile
from pathlib import Path
from typing import Dict, List, Sequence

from . import cache
from .process import run


def touched_files(patch: Path) -> List[str]:
    return re.findall(r'^\+\+\+ b/(\S+)$', patch.read_text(), re.M)


def patched_files(source: Path, patches: Sequence[Path]) -> Dict[str, bytes]:
    """Return the new content of each file that the patches change or add."""
    touched = {name for patch in patches for name in touched_files(patch)}
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch)
        for name in touched:
            if (source / name).exists():
                (tree / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source / name, tree / name)
        for patch in patches:
            run('patch', '-p1', '--force', '--fuzz=0', '-i', patch, cwd=tree)
        return {name: (tree / name).read_bytes() for name in touched}


def lay_over(tree: Path, source: Path, files: Dict[str, bytes]) -> None:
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
