# SPDX-License-Identifier: GPL-2.0-or-later
"""Fetch the versions that data/sources.lock names, or else the current ones.

A cache entry that is made from packages lists them in its file `versions`, in
the lock's format. Its file `unlocked` names any that differ from the lock.
"""

import contextlib
import tempfile
from pathlib import Path
from typing import Callable, Iterable, Sequence, TypeVar

from . import cache, debian
from .debian import Archive, Package
from .process import SetupError, progress
from .wanted import WANTED, Wanted

LOCK = cache.CHECKOUT / 'data/sources.lock'
HEADING = '''\
# SPDX-License-Identifier: GPL-2.0-or-later
# What set-up fetches from Debian. scripts/update-lock writes this file.
# A line has: package, version, source, SHA-256, and path below a mirror.
'''

Result = TypeVar('Result')


def lines_of(packages: Iterable[Package]) -> str:
    return ''.join(f'{package}\n' for package in packages)


def locked(name: str) -> list[Package]:
    _, found, rest = LOCK.read_text().partition(f'\n[{name}]\n')
    if not found:
        raise SetupError(f'{LOCK} has no [{name}]; run scripts/update-lock')
    return [*map(Package.parse, rest.partition('\n\n')[0].splitlines())]


def versions(entry: Path) -> str:
    """The entry's packages, as an input for whatever is made from it."""
    return (entry / 'versions').read_text()


def unlocked(entries: Iterable[Path]) -> str:
    files = [entry / 'unlocked' for entry in entries]
    return ' '.join(sorted({word for file in files if file.exists()
                            for word in file.read_text().split()}))


def from_any_mirror(wanted: Wanted, scratch: Path,
                    action: Callable[[Archive], Result]) -> Result:
    causes = []
    for mirror in debian.host_mirrors():
        try:
            return action(Archive(scratch, mirror, wanted.suite,
                                  wanted.architecture))
        except SetupError as error:
            causes.append(f'{mirror}: {error}')
    raise SetupError('\n'.join([
        f'cannot read Debian {wanted.suite}:', *causes, 'The first run needs '
        'the network. PERFVM_MIRROR=URL chooses another mirror.']))


def nearest(archive: Archive, wanted: Wanted,
            packages: list[Package]) -> list[Package]:
    """Choose the locked versions where apt can, and else the current ones."""
    archive.prefer(packages)
    with contextlib.suppress(SetupError):
        return wanted.choose(archive, wanted.names)
    archive.prefer([])
    return wanted.choose(archive, wanted.names)


def fetch(name: str, extra: Sequence[str], store: Path) -> list[Package]:
    wanted = WANTED[name]._replace(names=[*WANTED[name].names, *extra])
    packages = locked(name)

    def take_locked_or_index(archive: Archive) -> tuple[Archive, bool]:
        has_all = not extra and archive.download(packages, store)
        if not has_all:
            archive.update()
        return archive, has_all

    archive, has_all = from_any_mirror(wanted, store / 'apt',
                                       take_locked_or_index)
    if not has_all:
        packages = nearest(archive, wanted, packages)
        if not archive.download(packages, store):
            raise SetupError(f'{archive.mirror} lacks a file that its index '
                             'lists; try again later')
    return packages


def note_versions(name: str, packages: list[Package], has_extra: bool,
                  directory: Path) -> None:
    known = locked(name)
    names = {package.name for package in known}
    others = sorted({f'{package.name}={package.version}'
                     for package in packages if package not in known and
                     (package.name in names or not has_extra)})
    (directory / 'versions').write_text(lines_of(packages))
    if others:
        (directory / 'unlocked').write_text('\n'.join(others) + '\n')
        progress('the mirror no longer has all that sources.lock names, so '
                 f'{name} takes {" ".join(others)}')


def entry(name: str, step: str,
          make: Callable[[Path, list[Path]], None],
          inputs: Sequence[str | Path] = (),
          extra: Sequence[str] = ()) -> Path:
    """Return a cache entry that is made from the lock's section `name`.

    `make` is given the entry's directory and the downloaded files, which are
    deleted afterwards.
    """
    def fetch_and_make(directory: Path) -> None:
        progress(step)
        with tempfile.TemporaryDirectory(dir=directory) as scratch:
            packages = fetch(name, extra, Path(scratch))
            note_versions(name, packages, bool(extra), directory)
            make(directory, [package.file_in(Path(scratch))
                             for package in packages])

    return cache.entry(name, [lines_of(locked(name)), *extra, *inputs],
                       fetch_and_make)


def unpacked(name: str, step: str) -> Path:
    return entry(name, step,
                 lambda directory, files: debian.unpack(files, directory))


def update_lock() -> None:
    def read_index(archive: Archive) -> Archive:
        archive.update()
        return archive

    text = HEADING
    archives: dict[str, Archive] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, wanted in WANTED.items():
            key = f'{wanted.suite}-{wanted.architecture}'
            if key not in archives:
                progress(f'reading the index of {key}')
                archives[key] = from_any_mirror(wanted, Path(scratch, key),
                                                read_index)
            text += f'\n[{name}]\n' + lines_of(
                wanted.choose(archives[key], wanted.names))
    cache.write_if_changed(LOCK, text.encode())
