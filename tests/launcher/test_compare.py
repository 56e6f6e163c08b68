# SPDX-License-Identifier: GPL-2.0-or-later
"""perfvm compare, on a result as version 1 of the format stores it."""

import json
from pathlib import Path

import pytest

from harness import CHECKOUT, perfvm

BASE = CHECKOUT / 'tests/states/stat-1.json'


def compare(*options, more=0, name='main', **changes):
    new = {**json.loads(BASE.read_text()), **changes}
    new['events'] = {**new['events'], 'instructions:u': 1_000_000 + more,
                     'l1d-misses:u': 1}
    new['functions'][0].update(name=name, instructions=999_000 + more)
    Path('new.json').write_text(json.dumps(new))
    return perfvm('compare', BASE, 'new.json', *options)


@pytest.mark.parametrize('more, options, status', [
    (1000, '', 0), (1000, '--threshold 0.1', 0), (1001, '--threshold 0.1', 1),
    (1001, '--threshold=.1%', 1), (-5000, '--threshold 0', 0),
    (1, '--threshold 0', 1), (0, '--threshold 50 --event l1d-misses:u', 1)])
def test_threshold(more, options, status):
    assert compare(*options.split(), more=more).returncode == status


def test_text():
    rows = [line.split() for line in compare(more=1500).stdout.splitlines()]
    assert 'instructions:u 1,000,000 1,001,500 +1,500 +0.150%'.split() in rows
    assert 'main prog 999,000 1,000,500 +1,500 +0.150%'.split() in rows
    assert not [row for row in rows if 'libc.so.6' in row]


def test_names_stay_text_in_markdown():
    output = compare('--format', 'markdown',
                     name='operator|<b>`@all`\n\x1b').stdout
    assert '| `` operator\\|<b>`@all`?? `` | `prog` | 0 | 999,000 |' in output


def test_a_failure_or_another_setup_is_pointed_out():
    result = compare('--threshold', '1', more=-900_000, status=139,
                     setup={'arch': 'aarch64'})
    assert result.returncode == 1
    assert 'failed with status 139' in result.stdout
    assert 'arch was x86_64, and is aarch64' in result.stdout


@pytest.mark.parametrize('options, changes, cause', [
    ('--threshold nan', {}, 'takes a percentage'),
    ('--threshold=-1', {}, 'takes a percentage'),
    ('--event cycles', {}, "'cycles' is not in both"),
    ('', {'version': 2}, 'needs a newer perfvm'),
    ('', {'format': 'other'}, 'is not a result'),
    ('', {'events': {'a': '1'}}, 'damaged')])
def test_bad_input(options, changes, cause):
    result = compare(*options.split(), **changes)
    assert (result.returncode, result.stdout) == (125, '')
    assert cause in result.stderr


def write_runs(name, counts):
    first, *others = ({'events': {'instructions:u': count}, 'functions': [
        {'file': 'prog', 'name': 'main', 'instructions': count}]}
        for count in counts)
    Path(name).write_text(json.dumps({**json.loads(BASE.read_text()), **first,
                                      'other_runs': others}))


# The deviation is 158.1, so the difference of two means has an error of 100.
# Student's t for 8 degrees of freedom and one chance in 1000 is 4.501.
@pytest.mark.parametrize('more, status, verdict', [
    (451, 0, 'but within the +0.451%'), (452, 1, 'and clear of the +0.451%'),
    (100, 0, 'within the threshold of 0.1%.')])
def test_a_change_must_stand_clear_of_the_spread(more, status, verdict):
    counts = range(99_800, 100_201, 100)
    write_runs('base.json', counts)
    write_runs('new.json', [count + more for count in counts])
    result = perfvm('compare', 'base.json', 'new.json', '--threshold', '0.1')
    assert result.returncode == status and verdict in result.stdout
    assert f'+{more} +0.{more}% 0.158%' in ' '.join(result.stdout.split())
    assert f'main prog 100,000 100,{more}' in ' '.join(result.stdout.split())
