# SPDX-License-Identifier: GPL-2.0-or-later
"""Linux's own selftests of perf, cross-compiled from its source."""

import os
import shlex
from pathlib import Path

from . import bundled, cache, kbuild, sources, toolchain
from .architectures import Architecture
from .process import progress, run

# Newer compilers warn about these tests, and their makefiles would ask git for
# a version. POWER's makefile passes misc.h to the compiler as a source unless
# LOCAL_HDRS names it, and clang refuses that.
SETTINGS = ('USERCFLAGS=-Wno-error', 'GIT_VERSION=perfvm',
            'LOCAL_HDRS=$(wildcard misc.h ../sampling_tests/misc.h)')


def collections(arch: Architecture) -> list[str]:
    return ['perf_events', *arch.selftests]


def compiler(arch: Architecture) -> list[str]:
    words = toolchain.compiler(arch)
    if arch.selftests_linker:
        words += [f'--ld-path={arch.selftests_linker}', *(
            f'-idirafter{path}' for path in
            toolchain.sysroot(arch).glob('usr/lib/gcc/*/*/include'))]
    return words


def programs(arch: Architecture) -> Path:
    """Return a directory in which every executable file is a test."""
    source = bundled.pristine()

    def make(directory: Path) -> None:
        progress(f"building Linux's selftests for {arch.name}")
        kbuild.install_tools()
        for name in collections(arch):
            (directory / name).mkdir(parents=True)
            run('make', f'-j{len(os.sched_getaffinity(0))}', '-C',
                source / 'tools/testing/selftests' / name, *SETTINGS,
                f'OUTPUT={kbuild.plain(directory / name)}',
                f'CC={shlex.join(compiler(arch))}', 'all')

    return cache.entry(f'selftests-{arch.name}',
                       [sources.versions(source), *collections(arch),
                        sources.versions(toolchain.sysroot(arch)),
                        Path(__file__)], make)
