# SPDX-License-Identifier: GPL-2.0-or-later
"""QEMU with our files under AddressSanitizer and UBSan.

Upstream's objects are those of the ordinary build, which saves compiling them
again. The sanitizer's allocator serves them too.
"""

import json
import os
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import cache, qemu, qemu_source
from .architectures import ARCHITECTURES, Architecture
from .process import progress, run

FLAGS = ('-fsanitize=address,undefined', '-fno-sanitize-recover=all', '-O1',
         '-g1')


def commands(build: Path) -> dict[str, list[str]]:
    """The command that makes each object and program."""
    listing = run('ninja', '-t', 'compdb', '-x', 'c_COMPILER', 'c_LINKER',
                  'c_LINKER_RSP', cwd=build)
    return {entry['output']: shlex.split(entry['command'])
            for entry in json.loads(listing)}


def make(changes: qemu_source.Changes, directory: Path) -> None:
    progress('building QEMU with sanitizers')
    programs = [qemu.program_name(arch) for arch in ARCHITECTURES.values()]
    ours = {f'../src/{name}' for name in changes.files}
    with qemu.work_tree(changes) as build:
        qemu.ninja('building QEMU', build, *programs)
        known = commands(build)
        objects = {word: str(directory / word.replace('/', '-'))
                   for program in programs for word in known[program]
                   if word in known and known[word][-1] in ours}

        def compile_object(name: str) -> None:
            words = known[name]
            run(*words[:words.index('-MD')], *FLAGS, '-o', objects[name], '-c',
                words[-1], cwd=build)

        def link(program: str) -> None:
            names = {**objects, program: str(directory / program)}
            run(*(names.get(word, word) for word in known[program]), *FLAGS,
                cwd=build)

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(compile_object, objects))
            list(pool.map(link, programs))
    for path in objects.values():
        os.unlink(path)


def emulator(arch: Architecture) -> Path:
    changes = qemu_source.read_changes()
    return cache.entry('qemu-sanitized', [*qemu.inputs(changes), *FLAGS],
                       lambda to: make(changes, to)) / qemu.program_name(arch)
