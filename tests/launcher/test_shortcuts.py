# SPDX-License-Identifier: GPL-2.0-or-later
"""What makes a run fast changes nothing that it computes or counts."""

import os
import platform
import random
import secrets
import subprocess
from pathlib import Path

import pytest

from harness import PERFVM, compile_program, perfvm
from harness.perf import FREESTANDING
from harness.processes import megabytes_of, qemu_of
from harness.stat_results import functions, stat

on_an_x86_host = pytest.mark.skipif(platform.machine() != 'x86_64',
                                    reason='others store no translations')


def test_sse_on_the_host_agrees_with_softfloat():
    compile_program('x86_64', 'sse-paths.c', 'program')
    assert perfvm('run', './program', check=True).stdout == '240000 agreed\n'


@pytest.fixture
def fresh():
    """A machine that has no translations yet, and is like no other."""
    return '--cpu-option', f'model-id={secrets.token_hex(8)}'


def translations(spawn, *options):
    """The file that a resumed stat with these options gives QEMU."""
    launcher = spawn('stat', *options, 'sh', '-c', 'echo up; yes')
    assert launcher.stdout.readline() == b'up\n'
    words = Path(f'/proc/{qemu_of(launcher)}/cmdline').read_text().split('\0')
    launcher.kill()
    return Path(words[words.index('-accel') + 1].split('x-tb-store=')[1])


def damage(path, rng):
    content = bytearray(path.read_bytes())
    for _ in range(len(content) // 3000):
        content[rng.randrange(16, len(content))] ^= 1 << rng.randrange(8)
    path.write_bytes(content)


@on_an_x86_host
def test_stored_translations_whole_or_not_change_no_count(spawn, fresh):
    command = *fresh, 'sh', '-c', 'ls / | wc'
    first = stat(*command, check=True)[1]
    store = translations(spawn, *fresh)
    made = store.stat()
    assert made.st_size > 1 << 20
    assert stat(*command, check=True)[1] == first
    # It would have been replaced, had that run needed to translate.
    assert store.stat().st_ino == made.st_ino

    damage(store, random.Random(1))
    assert stat(*command, check=True)[1] == first
    os.truncate(store, store.stat().st_size // 2)
    assert stat(*command, check=True)[1] == first
    assert store.stat().st_size > made.st_size * 0.9


@on_an_x86_host
def test_stored_code_is_charged_to_the_file_that_has_it_now(fresh):
    """All three are at one address. Two have the same bytes, as well."""
    for name, laps in ('old', 1000), ('new', 2000):
        Path(f'{name}.S').write_text(f'''
            .globl _start; _start: call {name}
            mov $60, %eax; xor %edi, %edi; syscall
            {name}: mov ${laps}, %ecx; 1: dec %ecx; jnz 1b; ret''')
        compile_program('x86_64', Path(f'{name}.S').absolute(), name,
                        *FREESTANDING)
    subprocess.run(['objcopy', '--redefine-sym=old=twin', 'old', 'twin'],
                   check=True)
    assert functions(stat(*fresh, './old', check=True)[1])['old'] == 2002
    counts = functions(stat(*fresh, 'sh', '-c', './twin; ./new; ./old; ./twin',
                            check=True)[1])
    assert [counts[name] for name in ('twin', 'new', 'old')] == [
        4004, 4002, 2002]


def test_the_measure_of_memory_leaves_out_the_tests_own():
    ballast = b'x' * 300_000_000
    assert megabytes_of('true') < 50 < len(ballast) / 1e6


def test_a_resumed_run_is_small_however_long_it_is():
    for _ in range(2):
        perfvm('run', 'true', check=True)
    assert megabytes_of(PERFVM, 'run', 'true') < 200
    compile_program('x86_64', 'misses.c', 'program', '-static')
    _, short, long = (
        megabytes_of(PERFVM, 'stat', './program', 'scatter', str(laps))
        for laps in (10**6, 10**6, 10**7))
    assert long < short + 10
