# SPDX-License-Identifier: GPL-2.0-or-later
"""Linux's own selftests of perf, cross-compiled from its source."""

import os
import shlex
from pathlib import Path
from typing import List

from . import bundled, cache, kbuild, toolchain
from .architectures import Architecture
from .process import progress, run

# Newer compilers warn, and the tests ask git for a version.
SETTINGS = ('USERCFLAGS=-Wno-error', 'GIT_VERSION=perfvm')


def collections(arch: Architecture) -> List[str]:
    return ['perf_events', *['powerpc/pmu'] * (arch.kbuild == 'powerpc')]


def programs(arch: Architecture) -> Path:
    """A directory whose executable files are the tests."""
    source = bundled.pristine()

    def make(directory: Path) -> None:
        progress(f"building Linux's selftests for {arch.name}")
        kbuild.install_tools()
        for name in collections(arch):
            (directory / name).mkdir(parents=True)
            run('make', f'-j{len(os.sched_getaffinity(0))}', '-C',
                source / 'tools/testing/selftests' / name, *SETTINGS,
                f'OUTPUT={kbuild.plain(directory / name)}',
                f'CC={shlex.join(toolchain.compiler(arch))}', 'all')

    return cache.entry(f'selftests-{arch.name}',
                       [source.name, *SETTINGS, *collections(arch)], make)
