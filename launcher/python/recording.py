# SPDX-License-Identifier: GPL-2.0-or-later
"""Read a guest's perf.data with the perf, kernel and root that recorded it."""

import struct
from pathlib import Path
from typing import BinaryIO, Dict, List, Sequence, Tuple

from provision.architectures import ARCHITECTURES
from provision.process import SetupError

from .common import LAUNCHER, Parser

MAGIC = b'PERFILE2'
HEADER = struct.Struct('<8sQ24xQQ16xQ24x')
SECTION = struct.Struct('<QQ')
RELEASE, ARCH = 4, 6
BUNDLED_SUFFIX = '-perfvm'
GUEST_DIRECTORY = '/mnt/recording'

# With no address randomization, one kernel has the same symbols at each boot.
SCRIPT = '''
[ -z "$1" ] || [ "$1" = "$(uname -r)" ] ||
    echo "perfvm: this was recorded on Linux $1; --kernel names that one" >&2
shift
exec perf "$@"'''


def read_strings(file: BinaryIO) -> Dict[int, str]:
    """RELEASE and ARCH. What perf wrote to a pipe has neither."""
    _, size, start, length, features = HEADER.unpack(file.read(HEADER.size))
    strings = {}
    for feature in RELEASE, ARCH:
        if size >= HEADER.size and length and features >> feature & 1:
            earlier = bin(features & (1 << feature) - 1).count('1')
            file.seek(start + length + SECTION.size * earlier)
            file.seek(SECTION.unpack(file.read(SECTION.size))[0] + 4)
            strings[feature] = file.read(128).partition(b'\0')[0].decode()
    return strings


def describe(path: Path) -> Dict[int, str]:
    try:
        with (path / 'data' if path.is_dir() else path).open('rb') as file:
            if file.read(len(MAGIC)) != MAGIC:
                raise SetupError(f"{path} is not a file of 'perf record'")
            file.seek(0)
            return read_strings(file)
    except OSError as error:
        raise SetupError(f'cannot read {path}: {error.strerror}') from error
    except (struct.error, ValueError, OverflowError) as error:
        raise SetupError(f'{path} is damaged or incomplete') from error


def add_input_option(parser: Parser) -> None:
    parser.add_argument('-i', '--input', type=Path, default=Path('perf.data'),
                        metavar='FILE', help='default: perf.data')
    parser.epilog = ("Other options are those of 'perfvm run'. Repeat the "
                     "recording's --kernel, --root, --package and --share, so "
                     'that its programs are found.')


def split_at_dashes(arguments: List[str]) -> Tuple[List[str], List[str]]:
    end = [*arguments, '--'].index('--')
    return arguments[:end], arguments[end + 1:]


def perf_command(path: Path, run_options: Sequence[str], tool: str,
                 *tool_options: str) -> List[str]:
    strings = describe(path)
    release, arch = strings.get(RELEASE, ''), strings.get(ARCH, 'x86_64')
    if arch not in ARCHITECTURES:
        raise SetupError(f'{path} is from {arch!r}, which is not a guest')
    path = path.resolve()
    return [LAUNCHER, 'run', '--arch', arch, '--kernel',
            'bundled' if release.endswith(BUNDLED_SUFFIX) else 'stock',
            '--share', f'{path.parent}:{GUEST_DIRECTORY}:ro', *run_options,
            '--', 'sh', '-c', SCRIPT, 'sh', release, tool, '--force',
            '--input', f'{GUEST_DIRECTORY}/{path.name}', *tool_options]
