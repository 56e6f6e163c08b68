# SPDX-License-Identifier: GPL-2.0-or-later
"""Precompile Linux's common headers, on which clang spends most time."""

import os
from pathlib import Path

from . import cache, kbuild
from .process import run

WRAPPER = Path(__file__).with_name('precompiled-clang')

# Changing this text rebuilds every object. KBUILD_MODNAME must be defined,
# since a few inline functions in these headers print it.
HEADER = b'''#define KBUILD_MODNAME "kernel"
#include <linux/module.h>
#include <linux/blkdev.h>
#include <linux/filter.h>
#include <linux/hugetlb.h>
#include <linux/irq.h>
#include <linux/of.h>
#include <linux/swap.h>
#include <linux/syscalls.h>
#include <net/tcp.h>
#undef KBUILD_MODNAME
'''


def environment(build: kbuild.Build) -> dict[str, str]:
    """Precompile the headers, and return an environment that uses them.

    The environment puts a wrapper for clang on PATH. kbuild records the same
    commands as ever, so a later build without the wrapper recompiles nothing.
    """
    build.make('prepare')
    clang, _, *words = build.recorded_command('kernel/bounds.s')
    # A file's own flags come between these two sets.
    first = words[:words.index(f'-I{build.source}/.')]
    last = [word for word in words[words.index('-I.') + 1:
                                   words.index('-fverbose-asm')]
            if 'KBUILD_' not in word]
    directory = build.output / 'precompiled'
    cache.write_if_changed(directory / 'common.h', HEADER)
    (directory / 'flags').write_text(
        f'{len(first)} {" ".join(first)}\n{" ".join(last)}\n')
    (directory / clang).unlink(missing_ok=True)
    (directory / clang).symlink_to(WRAPPER)
    run(clang, *first, *last, '-w', '-xc-header', directory / 'common.h',
        '-o', directory / 'common.pch', cwd=build.output)
    return {**os.environ, 'PATH': f'{directory}:{os.environ["PATH"]}'}
