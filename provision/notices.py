# SPDX-License-Identifier: GPL-2.0-or-later
"""What a release archive must say of the software in it."""

import shutil
from pathlib import Path
from typing import Iterable

from . import qemu_source, sources
from .debian import Package
from .process import run

HEADING = '''\
# The Debian packages that this guest and its programs come from: name, version
# and source. On Debian, `apt-get source NAME=VERSION` fetches the last.
# licences/ has their terms, and source/ has perfvm with its changes to QEMU.
'''

# The host's packages that are compiled or linked into our programs.
BUILT_IN = 'libc6-dev', 'libiberty-dev', 'libxxhash-dev'


def copy_licences(tree: Path, licences: Path,
                  packages: Iterable[str] = ('*',)) -> None:
    """Copy each package's copyright file, and the licences that it cites."""
    (licences / 'common').mkdir(parents=True, exist_ok=True)
    for package in packages:
        for file in tree.glob(f'usr/share/doc/{package}/copyright'):
            shutil.copyfile(file, licences / file.parent.name)
    for file in tree.glob('usr/share/common-licenses/*'):
        shutil.copyfile(file, licences / 'common' / file.name)


def copy_qemu_licences(licences: Path) -> None:
    (licences / 'qemu').write_bytes(b'\n'.join(
        (qemu_source.pristine() / name).read_bytes()
        for name in ('LICENSE', 'COPYING', 'COPYING.LIB')))


def owners_of(files: Iterable[Path]) -> set[str]:
    """The packages that own the files, with or without /usr in their paths."""
    patterns = {f'*/{file.parent.name}/{file.name}'
                for file in (file.resolve() for file in files)}
    return {line.partition(': ')[0]
            for line in run('dpkg-query', '--search', *patterns).splitlines()}


def manifest(entries: Iterable[Path], host_files: Iterable[Path],
             licences: Path) -> str:
    """Return the text of MANIFEST, and copy the host packages' licences."""
    rows = {*run('dpkg-query', '--show', '--showformat=${Package} ${Version} '
                 '${source:Package}=${source:Version}\n',
                 *owners_of(host_files), *BUILT_IN).splitlines()}
    copy_licences(Path('/'), licences, [row.split()[0] for row in rows])
    rows |= {' '.join(Package.parse(line)[:3]) for entry in entries
             for line in sources.versions(entry).splitlines()}
    return HEADING + ''.join(f'{row}\n' for row in sorted(rows))
