# SPDX-License-Identifier: GPL-2.0-or-later
"""Sampling never stops a run for good."""

import re

import pytest

from harness import compile_program, perfvm

CYCLES, INSTRUCTIONS, CACHE_MISSES, BRANCHES, BRANCH_MISSES = (
    f'0:{config}' for config in (0, 1, 3, 4, 5))
L1D_MISSES, L1I_MISSES = '3:10000', '3:10001'


def sample(*events, command='run'):
    compile_program('x86_64', 'sampled-loop.c', 'loop')
    return perfvm(command, '--timeout', '120', './loop', '300000', *events)


@pytest.mark.parametrize('command, events, frequency', [
    ('run', [f'{event}:4000Hz' for event in
             (BRANCHES, BRANCH_MISSES, L1D_MISSES, L1I_MISSES)], 50),
    ('run', [f'{CYCLES}:4000Hz', f'{CACHE_MISSES}:4000Hz'], 100),
    ('run', [f'{CYCLES}:100000Hz'], 4000),
    ('stat', [f'{CYCLES}:10000000Hz'], 4000),
    ('run', [f'{CYCLES}:2000Hz', '4:c0:2000Hz'], None),
], ids=['four', 'mixed', 'fast', 'stat', 'untouched'])
def test_a_frequency_ends_and_a_period_loses_nothing(command, events,
                                                     frequency):
    result = sample(f'{INSTRUCTIONS}:1009u', *events, command=command)
    assert result.returncode == 0, result.stderr
    (count, samples), *others = (map(int, line.split())
                                 for line in result.stdout.splitlines())
    assert samples == count // 1009 > 800
    assert all(samples > 0 for _, samples in others)
    assert re.findall(r'sampling was slowed to (\d+) Hz', result.stderr) == (
        [str(frequency)] if frequency else [])


def test_a_period_that_the_handler_outlasts_is_named():
    result = sample(f'{INSTRUCTIONS}:50')
    assert result.returncode == 123
    assert 'outlasts a period of 50; add :u' in result.stderr.splitlines()[-1]
