# SPDX-License-Identifier: GPL-2.0-or-later
"""Profiles and suites that an earlier release stored open whole."""

import json
from collections import Counter
from pathlib import Path

import pytest

from harness import CHECKOUT, perfvm
from harness.stat_results import chains, functions

ALONE = CHECKOUT / 'tests/states/stat-1-profile.json'
SUITE = CHECKOUT / 'tests/states/suite-1.json'
BENCHMARKS = pytest.mark.parametrize('path, name', [
    (ALONE, None), (SUITE, 'start'), (SUITE, 'list')])


def stored(path, name):
    """Return the benchmark, and the options that choose it."""
    result = json.loads(path.read_text())
    if name is None:
        return result, []
    benchmark, = (each for each in result['benchmarks']
                  if each['name'] == name)
    return benchmark, [f'--benchmark={name}']


@BENCHMARKS
def test_the_chains_give_each_function_its_stored_count(path, name):
    benchmark, options = stored(path, name)
    expected, exported = Counter(functions(benchmark)), Counter()
    # A chain names code that has no symbol by its file.
    expected['[busybox]'] = expected.pop('[no symbol]')
    costs = chains(path, *options)
    for chain, cost in costs.items():
        exported[chain[-1]] += cost
    assert exported == +expected
    assert max(map(len, costs)) > 5


@BENCHMARKS
@pytest.mark.parametrize('event', ['l1d-misses', 'branch-misses'])
def test_the_chains_add_up_to_the_stored_total(path, name, event):
    benchmark, options = stored(path, name)
    costs = chains(path, f'--event={event}', *options)
    assert sum(costs.values()) == benchmark['events'][f'{event}:u']


@pytest.mark.parametrize('grown, status', [('start', 1), ('list', 0)])
def test_each_benchmark_keeps_its_threshold(grown, status):
    """Of the two, only the threshold of `list` allows a fifth more."""
    result = json.loads(SUITE.read_text())
    for benchmark in result['benchmarks']:
        if benchmark['name'] == grown:
            events = benchmark['events']
            events['instructions:u'] += events['instructions:u'] // 5
    Path('new.json').write_text(json.dumps(result))
    assert perfvm('compare', SUITE, 'new.json').returncode == status
