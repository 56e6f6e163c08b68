# SPDX-License-Identifier: GPL-2.0-or-later
"""Empty the cache. Whatever a later run needs is made again."""

import fcntl
import re
from pathlib import Path

from .. import cache
from ..architectures import ARCHITECTURES
from ..process import SetupError, run
from . import Parser

# PERFVM_CACHE_DIR may name a directory that holds other things too. Remove a
# subdirectory only if its name matches OURS, and all that it holds match
# ENTRY.
OURS = re.compile(
    r'actionlint|apt|launcher|links|parts|snapshots|(program-)?translations|'
    r'linux-(source|tree)|'
    r'qemu-(source|tree(-unmodified)?|build-tools|sanitized|check-firmware)|'
    rf'[a-z-]+-({"|".join(ARCHITECTURES)})(-unmodified)?')
ENTRY = re.compile(r'(\w+-)?[0-9a-f]{16,}(\.\w+)?|\..*|(trixie|forky)-\w+')


def entries(snapshots_only: bool = False) -> list[Path]:
    return sorted(
        path for path in cache.root().glob('snapshots' if snapshots_only
                                           else '*')
        if OURS.fullmatch(path.name) and path.is_dir() and
        not path.is_symlink() and
        all(ENTRY.fullmatch(entry.name) for entry in path.iterdir()))


def size_of(paths: list[Path]) -> str:
    if not paths:
        return '0'
    return run('du', '--summarize', '--total', '--human-readable', '--',
               *paths).splitlines()[-1].split()[0]


def main(arguments: list[str]) -> int:
    parser = Parser('clean', __doc__)
    parser.add_argument('--snapshots', action='store_true',
                        help='remove only the snapshots')
    parser.add_argument('--dry-run', action='store_true',
                        help='list what would go')
    options = parser.parse_args(arguments)
    paths = entries(options.snapshots)
    size = size_of(paths)
    if options.dry_run:
        print(*paths, f'That would free {size}.', sep='\n')
        return 0
    for path in cache.root().glob('locks/*'):
        with path.open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise SetupError(f'another perfvm is making {path.name}; try '
                                 'again when it has finished') from error
    for path in paths:
        cache.remove(path)
    print(f'Freed {size} in {cache.root()}.')
    return 0
