# SPDX-License-Identifier: GPL-2.0-or-later
"""The cache: each entry is a directory, named by a hash of its inputs."""

import contextlib
import fcntl
import functools
import hashlib
import json
import os
import shutil
import subprocess
import time
import zlib
from pathlib import Path
from typing import Callable, Iterable, Iterator

from .process import progress

CHECKOUT = Path(__file__).resolve().parents[1]

# An entry is pruned when it is neither among the newest of its kind nor
# recently used.
KEEP_NEWEST = 3
KEEP_SECONDS = 3600

# The entries that this process has asked for.
used_entries: set[Path] = set()


@functools.lru_cache(maxsize=1)
def root_in(environment: frozenset[tuple[str, str]]) -> str:
    return os.fsdecode(subprocess.check_output(
        [Path(__file__).with_name('cache-directory')], env=dict(environment)))


def root() -> Path:
    """Ask provision/cache-directory, once for each environment."""
    return Path(root_in(frozenset(os.environ.items()))).absolute()


def digest(inputs: Iterable[str | Path]) -> str:
    """Hash strings, and files of the checkout by name and content."""
    state = hashlib.sha256()
    for item in inputs:
        if isinstance(item, Path):
            state.update(bytes(item.relative_to(CHECKOUT)) + b'\0')
            state.update(hashlib.sha256(item.read_bytes()).digest())
        else:
            state.update(os.fsencode(item) + b'\0')
    return state.hexdigest()[:16]


def stamp(path: Path) -> str:
    """Identify a user's file by path, size and time, without reading it."""
    status = path.stat()
    return f'{path.absolute()} {status.st_size} {status.st_mtime_ns}'


@contextlib.contextmanager
def lock(name: str) -> Iterator[None]:
    path = root() / 'locks' / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open('w') as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            progress(f'waiting for another perfvm, which is making {name}')
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def remove(path: Path) -> None:
    """Rename first, so that an interruption never leaves half an entry."""
    doomed = path.with_name(f'.{path.name}.old')
    shutil.rmtree(doomed, ignore_errors=True)
    if path.exists():
        path.rename(doomed)
        shutil.rmtree(doomed)


def record_of(path: Path) -> Path:
    return path.with_name(f'.{path.name}.files')


def fingerprint(file: Path) -> list[int]:
    checksum = 0
    status = file.stat()
    with file.open('rb') as stream:
        while block := stream.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return [status.st_size, status.st_mtime_ns, checksum]


def record_files(directory: Path, record: Path) -> None:
    """Record the entry's top-level files, so that damage can be detected."""
    write_if_changed(record, json.dumps({
        file.name: fingerprint(file) for file in directory.iterdir()
        if file.is_file() and not file.is_symlink()}).encode())


def is_intact(path: Path) -> bool:
    """Whether the entry exists, and its files are as they were recorded.

    A file's checksum is only computed if its time has changed, as happens when
    CI restores a cache.
    """
    try:
        recorded = json.loads(record_of(path).read_bytes())
    except (FileNotFoundError, ValueError):
        recorded = None
    is_current = recorded is not None
    try:
        for name, (size, time_ns, checksum) in (recorded or {}).items():
            status = (path / name).stat()
            if status.st_size != size or (
                    status.st_mtime_ns != time_ns and
                    fingerprint(path / name)[2] != checksum):
                return False
            is_current &= status.st_mtime_ns == time_ns
    except FileNotFoundError:
        return False
    if not is_current:
        with contextlib.suppress(OSError):
            record_files(path, record_of(path))
    return path.is_dir()


def prune(directory: Path) -> None:
    entries = sorted(directory.glob('[!.]*'), key=os.path.getmtime)
    for path in entries[:-KEEP_NEWEST]:
        if time.time() - path.stat().st_mtime > KEEP_SECONDS:
            remove(path)
            record_of(path).unlink(missing_ok=True)


def entry(name: str, inputs: Iterable[str | Path],
          make: Callable[[Path], None]) -> Path:
    """Return the directory for these inputs, calling `make` to fill it."""
    path = root() / name / digest(inputs)
    if not is_intact(path):
        with lock(name):
            if not is_intact(path):
                if path.exists():
                    progress(f'{path} is damaged, and is made anew')
                    remove(path)
                partial = path.with_name('.partial')
                remove(partial)
                partial.mkdir(parents=True)
                make(partial)
                record_files(partial, record_of(path))
                partial.rename(path)
                prune(path.parent)
    # Mark the entry as used, for prune(). That fails in a read-only cache,
    # which is usable all the same.
    with contextlib.suppress(OSError):
        os.utime(path)
    used_entries.add(path)
    return path


def write_if_changed(path: Path, content: bytes) -> None:
    """Replace the file unless it is unchanged, so that nothing is rebuilt."""
    if path.is_file() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f'.{path.name}.new')
    temporary.write_bytes(content)
    temporary.rename(path)
