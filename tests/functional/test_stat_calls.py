# SPDX-License-Identifier: GPL-2.0-or-later
"""perfvm stat knows each function's callers, and counts only the region."""

import collections
import json
import os
import re
from pathlib import Path

import pytest

from harness import ARCHES, compile_program, perfvm
from harness.launcher import GUEST_SOURCES, TIMEOUT
from harness.launcher_fixtures import in_empty_directory, spawn  # noqa: F401
from harness.stat_results import chains, functions, stat

SHAPES = {*re.findall(r'KEPT void \*?(\w+)', (
    GUEST_SOURCES / 'call-shapes.c').read_text()), 'main'}

# How often the source calls burn() under each chain.
BURNS = {
    'main': 1, 'main recurse': 5, 'main ping': 4, 'main ping pong': 3,
    'main land': 1, 'main signalled': 2, 'handler': 2, 'main threads': 1,
    'worker': 300, 'main coroutines': 1, 'first_coroutine yield': 5,
    'second_coroutine yield': 2, 'main forks': 2}


def burns():
    found = collections.Counter()
    for chain, cost in chains().items():
        if chain[-1] == 'burn':
            found[' '.join(name for name in chain[:-1] if name in SHAPES)] += (
                cost)
    return found


@pytest.mark.parametrize('arch', ARCHES)
def test_every_way_to_call_and_return(arch):
    compile_program(arch, 'call-shapes.c', 'shapes')
    _, result = stat('--arch', arch, './shapes', check=True)
    unit = functions(result)['burn'] / sum(BURNS.values())
    assert burns() == {chain: unit * times for chain, times in BURNS.items()}
    inclusive = functions(result, 'inclusive')
    found = chains()
    # Each ping() after the first is pong()'s callee too.
    assert 6 * unit < inclusive['pong'] < 6 * unit + 200
    for name in SHAPES - {'pong'}:
        assert inclusive[name] == pytest.approx(sum(
            cost for chain, cost in found.items() if name in chain), abs=20)
    for event in 'cycles:u', 'branch-misses:u', 'l1d-misses:u':
        assert result['events'][event] == sum(
            chains('result.json', '--event', event).values())


@pytest.mark.parametrize('arch, target', [('x86_64', 'i386-linux-gnu'),
                                          ('aarch64', 'thumbv7-linux-eabi')])
def test_a_32_bit_program(arch, target):
    compile_program(arch, 'calls-32.c', 'program', f'--target={target}',
                    f'-DON_{arch}', '-nostdlib', '-static')
    _, result = stat('--arch', arch, './program', check=True)
    assert chains() == {('_start',): functions(result)['_start'],
                        ('_start', 'burn'): functions(result)['burn']}


def test_only_and_no_calls():
    compile_program('x86_64', 'call-shapes.c', 'shapes')
    _, whole = stat('./shapes', check=True)
    inclusive = functions(whole, 'inclusive')
    _, part = stat('--only=p?ng', '--only=recurse', '--calls=off', './shapes',
                   check=True)
    assert part['events']['instructions:u'] == (inclusive['ping'] +
                                                inclusive['recurse'])
    assert functions(part).keys() == {'ping', 'pong', 'recurse', 'burn'}
    assert part['events']['instructions:k'] < (
        whole['events']['instructions:k'] / 100)
    assert part['profile']['calls'] == ''


def test_a_region_that_never_runs_is_an_error():
    run = perfvm('stat', '-o', 'result.json', '--only=mian', 'true')
    assert run.returncode == 125 and "matches --only 'mian'" in run.stderr
    assert not os.listdir()


@pytest.mark.parametrize('arch, header', [
    *((arch, 'PERFVM') for arch in ARCHES), ('x86_64', 'VALGRIND')])
def test_client_requests(arch, header):
    os.symlink('/usr/include/valgrind', 'valgrind')
    compile_program(arch, 'requests.c', 'harness', f'-D{header}', '-I.')
    run, result = stat('--arch', arch, './harness', check=True)
    counts = {part.get('name'): functions(part)['burn']
              for part in (*result['benchmarks'], result)}
    unit = counts['one']
    assert counts == {'one': unit, 'two': 2 * unit, 'one #2': 3 * unit,
                      None: 4 * unit}
    one = result['benchmarks'][0]
    assert functions(one, 'inclusive')['main'] == (
        one['events']['instructions:u']) < unit + 40
    assert re.search(rb'^one #2 +[\d,]+$', run.stderr, re.M)


def test_control_from_outside(spawn):  # noqa: F811
    compile_program('x86_64', 'regression.c', 'work', '-DEXTRA=0')
    _, alone = stat('./work', check=True)
    for name in 'ctl', 'ack':
        os.mkfifo(name)
    launcher = spawn('stat', '-o', 'result.json', '--control=fifo:ctl,ack',
                     '--instr-atstart=no', 'sh', '-c',
                     'for i in 1 2 3; do ./work >&2; echo; read go; done')
    with open('ctl', 'wb', 0) as commands, open('ack', 'rb', 0) as acks:
        for word in b'enable\n', b'disable\n', b'ping\n':
            assert launcher.stdout.readline() == b'\n'
            commands.write(word)
            assert acks.read(99).startswith(b'ack\n')
            launcher.stdin.write(b'\n')
            launcher.stdin.flush()
    launcher.communicate(timeout=TIMEOUT)
    assert launcher.returncode == 0
    result = json.loads(Path('result.json').read_text())
    assert functions(result)['by_value'] == functions(alone)['by_value']
