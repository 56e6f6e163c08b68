# SPDX-License-Identifier: GPL-2.0-or-later
"""perfvm export for trackers, on results that the tests make up."""

import json
from pathlib import Path

import pytest

from harness import CHECKOUT, perfvm

BASE = json.loads((CHECKOUT / 'tests/states/stat-1.json').read_text())
ACTION = 'github-action-benchmark'


def counts(instructions, **others):
    return {'events': {'instructions:u': instructions, **others},
            'functions': []}


def benchmark(name, instructions=5, **keys):
    return {**BASE, 'name': name, **counts(instructions), **keys}


def export(form, *benchmarks, rest=0, options=()):
    Path('result').write_text(json.dumps({
        **BASE, 'command': ['./prog', 'a b'], **counts(rest),
        'benchmarks': benchmarks}))
    return perfvm('export', '--format', form, *options, 'result')


def test_every_event_of_every_benchmark():
    name = 'a "b"\n\x1f\\é'
    first = benchmark(name, **counts(2**50 + 1, allocations=0))
    assert json.loads(export('bencher', first, rest=7).stdout) == {
        name: {'instructions:u': {'value': 2**50 + 1},
               'allocations': {'value': 0}},
        "./prog 'a b'": {'instructions:u': {'value': 7}}}
    assert json.loads(export(ACTION, first, rest=7).stdout) == [
        {'name': f'{title} ({event})', 'unit': event, 'value': value}
        for title, event, value in ((name, 'instructions:u', 2**50 + 1),
                                    (name, 'allocations', 0),
                                    ("./prog 'a b'", 'instructions:u', 7))]


def test_seeds_give_the_mean_and_the_deviation():
    seeds = benchmark('a', 90, other_runs=[counts(100), counts(110)])
    run = export('bencher', seeds)
    assert run.stderr == '' and json.loads(run.stdout) == {'a': {
        'instructions:u': {'value': 100, 'lower_value': 90,
                           'upper_value': 110}}}
    entry, = json.loads(export(ACTION, seeds).stdout)
    assert (entry['value'], entry['range']) == (100, '± 10.00')


def test_a_count_per_iteration_keeps_its_fraction():
    each = benchmark('a', 2, iterations=4, totals={'instructions:u': 9})
    assert json.loads(export(ACTION, each).stdout)[0]['value'] == 2.25


@pytest.mark.parametrize('keys, reason', [
    ({'status': 139}, 'it failed with status 139'),
    ({'expected_status': 1}, 'it failed with status 0'),
    ({'runs_for_set_time': True}, 'it runs for a set time'),
    ({'events': {}}, 'it was not measured'),
    (counts(0, allocations=0), 'nothing was counted in it'),
    ({**counts(5), 'not_measured': {'allocations': 'an unknown allocator'}},
     "it has no count of 'allocations'")])
def test_what_says_nothing_of_the_cost_is_no_figure(keys, reason):
    good = benchmark('good', **counts(5, allocations=3))
    bad = {**good, 'name': 'bad', **keys}
    run = export('bencher', bad, good, options=['--event=allocations'])
    assert json.loads(run.stdout) == {'good': {'allocations': {'value': 3}}}
    assert run.stderr == f"perfvm: 'bad' is left out, as {reason}\n"
    run = export(ACTION, bad, options=['--event=allocations'])
    assert (run.returncode, run.stdout) == (125, '')
    assert 'no figure' in run.stderr


def test_an_event_and_a_pattern_choose():
    both = (benchmark(name, **counts(5, allocations=3)) for name in 'ab')
    run = export(ACTION, *both,
                 options=['--event=instructions', '--benchmark=b'])
    assert [entry['name'] for entry in json.loads(run.stdout)] == [
        'b (instructions:u)']


def test_two_histories_are_never_merged():
    run = export('bencher', benchmark("./prog 'a b'"), rest=1)
    assert run.returncode == 125 and 'two benchmarks named' in run.stderr
