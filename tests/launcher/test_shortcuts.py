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
    """The two files that a resumed stat of sh gives QEMU."""
    launcher = spawn('stat', *options, 'sh', '-c', 'echo up; yes')
    assert launcher.stdout.readline() == b'up\n'
    words = Path(f'/proc/{qemu_of(launcher)}/cmdline').read_text().split('\0')
    launcher.kill()
    return [Path(each.partition('=')[2])
            for each in words[words.index('-accel') + 1].split(',')
            if each.startswith('x-tb-store')]


def damage(path, rng):
    content = bytearray(path.read_bytes())
    for _ in range(len(content) // 3000):
        content[rng.randrange(16, len(content))] ^= 1 << rng.randrange(8)
    path.write_bytes(content)


@on_an_x86_host
def test_stored_translations_whole_or_not_change_no_count(spawn, fresh):
    command = *fresh, 'sh', '-c', 'ls / | wc'
    # The run that makes the machine's file puts its own blocks there too.
    stat(*fresh, 'true', check=True)
    first = stat(*command, check=True)[1]
    stores = translations(spawn, *fresh)
    made = [store.stat() for store in stores]
    assert all(each.st_size > 1 << 18 for each in made)
    assert stat(*command, check=True)[1] == first
    # They would have been replaced, had that run needed to translate.
    assert [store.stat().st_ino for store in stores] == [
        each.st_ino for each in made]

    for store in stores:
        damage(store, random.Random(1))
    assert stat(*command, check=True)[1] == first
    for store in stores:
        os.truncate(store, store.stat().st_size // 2)
    assert stat(*command, check=True)[1] == first
    assert stores[0].stat().st_size > made[0].st_size * 0.9


@on_an_x86_host
def test_stored_code_is_charged_to_the_file_that_has_it_now(fresh):
    """Three are at one address, and three have the same bytes."""
    for name, laps in ('old', 1000), ('new', 2000):
        Path(f'{name}.S').write_text(f'''
            .globl _start; _start: call {name}
            mov $60, %eax; xor %edi, %edi; syscall
            {name}: mov ${laps}, %ecx; 1: dec %ecx; jnz 1b; ret''')
        compile_program('x86_64', Path(f'{name}.S').absolute(), name,
                        *FREESTANDING)
    subprocess.run(['objcopy', '--redefine-sym=old=twin', 'old', 'twin'],
                   check=True)
    subprocess.run(['objcopy', '--redefine-sym=old=moved',
                    '--change-addresses=0x100000', 'old', 'moved'], check=True)
    assert functions(stat(*fresh, './old', check=True)[1])['old'] == 2002
    # In the last of these runs, the blocks come from the shell's own file.
    for line in ('./twin; ./new; ./old; ./twin',
                 './moved; ./twin; ./new; ./old; ./twin',
                 './twin; ./old; ./twin; ./new; ./moved'):
        counts = functions(stat(*fresh, 'sh', '-c', line, check=True)[1])
        assert [counts.get(name) for name in ('twin', 'new', 'old', 'moved')
                ] == [4004, 4002, 2002, 2002 if 'moved' in line else None]


def test_the_model_counts_the_same_without_a_second_core():
    compile_program('x86_64', 'misses.c', 'program', '-static')
    command = './program', 'scatter', '300000'
    cores = os.sched_getaffinity(0)
    if len(cores) < 2:
        pytest.skip('this host has one core')
    assert stat(*command, check=True)[1] == stat(
        *command, check=True,
        preexec_fn=lambda: os.sched_setaffinity(0, [min(cores)]))[1]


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
