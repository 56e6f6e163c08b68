# SPDX-License-Identifier: GPL-2.0-or-later
"""Run the launcher, and build programs for its guests."""

import functools
import subprocess
from pathlib import Path

from provision import toolchain
from provision.architectures import ARCHITECTURES
from provision.cache import CHECKOUT

ARCHES = tuple(ARCHITECTURES)
PERFVM = CHECKOUT / 'perfvm'
GUEST_SOURCES = CHECKOUT / 'tests/guest'

# Only there to end a hang, so it is far more than a loaded host needs.
TIMEOUT = 600


@functools.lru_cache(maxsize=None)
def provision(arch, *options):
    """Do the set-up for these launcher options, however long it takes."""
    subprocess.run([PERFVM, 'shell', '--dry-run', '--arch', arch, *options],
                   stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                   check=True)


def perfvm(*arguments, check=False, text=True, **keywords):
    """Run `perfvm ARGUMENTS` once. Keywords are those of subprocess.run."""
    if 'input' not in keywords:
        keywords.setdefault('stdin', subprocess.DEVNULL)
    keywords.setdefault('stdout', subprocess.PIPE)
    keywords.setdefault('stderr', subprocess.PIPE)
    keywords.setdefault('timeout', TIMEOUT)
    result = subprocess.run([PERFVM, *arguments], text=text, **keywords)
    assert not (check and result.returncode), describe(result)
    return result


def describe(result):
    return (f'{result.args} ended with status {result.returncode}\n'
            f'stdout: {result.stdout and result.stdout[-4000:]}\n'
            f'stderr: {result.stderr}')


def compile_program(arch, source, output, *flags):
    """Cross-compile C or assembly; a relative path is in tests/guest/."""
    result = subprocess.run(
        [*toolchain.compiler(ARCHITECTURES[arch]), '-O2', '-g', '-Wall',
         '-Werror', '-I', GUEST_SOURCES, '-o', output, GUEST_SOURCES / source,
         *flags], capture_output=True, text=True)
    assert not result.returncode, describe(result)
    return Path(output)
