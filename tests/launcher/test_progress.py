# SPDX-License-Identifier: GPL-2.0-or-later
"""Sampling gets its frequency, and never stops a run for good."""

import os

import pytest

from harness import compile_program, perfvm

CYCLES, INSTRUCTIONS, CACHE_MISSES, BRANCHES, BRANCH_MISSES = (
    f'0:{config}' for config in (0, 1, 3, 4, 5))
L1D_MISSES, L1I_MISSES = '3:10000', '3:10001'


def sample(laps, *events, command='run'):
    """Each event's count, its samples, and how many of them in a second."""
    compile_program('x86_64', 'sampled-loop.c', 'loop')
    result = perfvm(command, '--timeout', '120', './loop', str(laps), *events,
                    check=True)
    return [(count, samples, samples * 1e9 / nanoseconds)
            for count, samples, nanoseconds in
            (map(int, line.split()) for line in result.stdout.splitlines())]


@pytest.mark.parametrize('command, events', [
    ('run', [f'{event}:4000Hz' for event in
             (BRANCHES, BRANCH_MISSES, L1D_MISSES, L1I_MISSES)]),
    ('run', [f'{CYCLES}:4000Hz', f'{CACHE_MISSES}:4000Hz']),
    ('run', [f'{CYCLES}:100000Hz']),
    ('stat', [f'{CYCLES}:100000Hz']),
], ids=['four', 'mixed', 'fast', 'stat'])
def test_a_frequency_ends_and_a_period_loses_nothing(command, events):
    (count, samples, _), *others = sample(300_000, f'{INSTRUCTIONS}:1009u',
                                          *events, command=command)
    assert samples == count // 1009 > 800
    assert all(samples > 0 for _, samples, _ in others)


@pytest.mark.parametrize('laps, frequency, events', [
    (200_000_000, 20_000, [CYCLES]),
    (5_000_000, 100_000, [CYCLES, INSTRUCTIONS, BRANCHES, '4:c0'])],
    ids=['one', 'four'])
def test_a_frequency_is_met_in_the_guests_time(laps, frequency, events):
    for *_, met in sample(laps, *(f'{each}:{frequency}Hz' for each in events)):
        assert met == pytest.approx(frequency, rel=0.25)


def test_the_date_is_the_hosts_again_after_dense_sampling():
    compile_program('x86_64', 'sampled-loop.c', 'loop')
    result = perfvm('run', 'sh', '-c', f'''
        touch before; ./loop 100000000 {CYCLES}:100000Hz >during; sleep 1
        touch after
        stat -c '%y|%n' [abd]* | sort | cut -d'|' -f2; date +%s''', check=True)
    *order, date = result.stdout.split()
    assert order == ['before', 'during', 'after']
    assert int(date) >= int(os.stat('after').st_mtime)


def test_a_period_that_the_handler_outlasts_is_named():
    compile_program('x86_64', 'sampled-loop.c', 'loop')
    result = perfvm('run', './loop', '300000', f'{INSTRUCTIONS}:50')
    assert result.returncode == 123
    assert 'outlasts the period; add :u' in result.stderr.splitlines()[-1]
