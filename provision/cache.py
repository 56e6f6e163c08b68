# SPDX-License-Identifier: GPL-2.0-or-later
"""The cache: directories named by their inputs, each whole or absent."""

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
from typing import (Callable, FrozenSet, Iterable, Iterator, List, Set, Tuple,
                    Union)

from .process import progress

CHECKOUT = Path(__file__).resolve().parents[1]

# An entry goes once it is neither among the newest of its name nor in use.
KEEP_NEWEST = 3
KEEP_SECONDS = 3600

# Those that this process has asked for.
used_entries: Set[Path] = set()


@functools.lru_cache(maxsize=1)
def root_in(environment: FrozenSet[Tuple[str, str]]) -> str:
    return os.fsdecode(subprocess.check_output(
        [CHECKOUT / 'provision/cache-directory'], env=dict(environment)))


def root() -> Path:
    """Ask provision/cache-directory, once for each environment."""
    return Path(root_in(frozenset(os.environ.items()))).absolute()


def digest(inputs: Iterable[Union[str, Path]]) -> str:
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
    """Stands for a user's file among the inputs, without reading it."""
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
    """Rename first, so that an interruption leaves no half of an entry."""
    doomed = path.with_name(f'.{path.name}.old')
    shutil.rmtree(doomed, ignore_errors=True)
    if path.exists():
        path.rename(doomed)
        shutil.rmtree(doomed)


def record_of(path: Path) -> Path:
    return path.with_name(f'.{path.name}.files')


def describe(file: Path) -> List[int]:
    checksum = 0
    status = file.stat()
    with file.open('rb') as stream:
        while block := stream.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return [status.st_size, status.st_mtime_ns, checksum]


def record_files(directory: Path, record: Path) -> None:
    """Note the files at the top of an entry, which are those that we run."""
    write_if_changed(record, json.dumps({
        file.name: describe(file) for file in directory.iterdir()
        if file.is_file() and not file.is_symlink()}).encode())


def is_whole(path: Path) -> bool:
    """A file is read only if its time has changed, as in a restored cache."""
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
                    describe(path / name)[2] != checksum):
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


def entry(name: str, inputs: Iterable[Union[str, Path]],
          make: Callable[[Path], None]) -> Path:
    """Return the directory for these inputs, calling `make` to fill it."""
    path = root() / name / digest(inputs)
    if not is_whole(path):
        with lock(name):
            if not is_whole(path):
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
    # Note the use for prune(). A cache that is read-only still serves.
    with contextlib.suppress(OSError):
        os.utime(path)
    used_entries.add(path)
    return path


def write_if_changed(path: Path, content: bytes) -> None:
    """Leave an equal file's time alone, so that nothing is rebuilt."""
    if path.is_file() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f'.{path.name}.new')
    temporary.write_bytes(content)
    temporary.rename(path)
