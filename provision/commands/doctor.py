# SPDX-License-Identifier: GPL-2.0-or-later
"""Check that perfvm can work here, and try the guests that are set up."""

import os
import re
import shutil
import subprocess
import tempfile
from typing import Callable

from .. import cache, debian
from ..architectures import ARCHITECTURES
from ..process import SetupError
from . import LAUNCHER, Parser, clean

FIRST_BUILD_BYTES = 4 << 30


def check_packages() -> str:
    script = cache.CHECKOUT / 'provision/install-packages'
    result = subprocess.run([script, '--list-missing', 'run'], text=True,
                            capture_output=True)
    if result.returncode:
        raise SetupError(result.stderr.replace('perfvm: ', '').strip())
    if result.stdout.strip():
        raise SetupError(f'{result.stdout.strip()} missing; as root, run: '
                         f'{script} run')
    return 'all installed'


def is_set_up(arch: str) -> bool:
    return any(cache.root().glob(f'qemu-{arch}/[!.]*'))


def check_cache() -> str:
    root = cache.root()
    nearest = next(path for path in (root, *root.parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise SetupError(f'cannot write to {root}; PERFVM_CACHE_DIR=DIR moves '
                         'the cache')
    free = shutil.disk_usage(nearest).free
    if free < FIRST_BUILD_BYTES and not any(map(is_set_up, ARCHITECTURES)):
        raise SetupError(f'{root} has {free >> 20}M free, and set-up takes '
                         f'{FIRST_BUILD_BYTES >> 30}G; PERFVM_CACHE_DIR=DIR '
                         'moves the cache')
    return (f'{root} holds {clean.size_of(clean.entries())}, with '
            f'{free >> 30}G free')


def check_mirror() -> str:
    return f'{len(debian.host_mirrors())} known'


def check_guest(arch: str) -> str:
    with tempfile.TemporaryDirectory() as empty:
        result = subprocess.run(
            [LAUNCHER, 'stat', '--arch', arch, '--model', 'off', 'true'],
            cwd=empty, stdin=subprocess.DEVNULL, capture_output=True,
            text=True, errors='replace')
    count = re.search(r'^instructions +([\d,]+)', result.stderr, re.M)
    if result.returncode or not count:
        raise SetupError(' '.join(result.stderr.splitlines()[-1:]) +
                         f'; for more, run: perfvm run --arch {arch} '
                         '--verbose -- true')
    return f"boots, and counts {count[1]} instructions in 'true'"


def report_check(name: str, check: Callable[[], str]) -> bool:
    try:
        print(f'ok      {name}: {check()}', flush=True)
        return True
    except (SetupError, OSError) as error:
        print(f'FAILED  {name}: {error}', flush=True)
        return False


def main(arguments: list[str]) -> int:
    parser = Parser('doctor', __doc__)
    parser.add_argument('--arch', action='append', choices=ARCHITECTURES,
                        help='try this guest, after setting it up if need be')
    options = parser.parse_args(arguments)
    if not all([report_check('packages', check_packages),
                report_check('cache', check_cache),
                report_check('mirror', check_mirror)]):
        return 1
    healthy = True
    for arch in options.arch or ARCHITECTURES:
        if options.arch or is_set_up(arch):
            healthy &= report_check(arch, lambda: check_guest(arch))
        else:
            print(f'-       {arch}: not set up yet; its first run does that')
    return 0 if healthy else 1
