# SPDX-License-Identifier: GPL-2.0-or-later
"""perfvm compare and export, on results that the tests make up."""

import json
import os
import random
import re
from pathlib import Path

import pytest

from harness import CHECKOUT, perfvm
from harness.stat_results import compare as compare_as_json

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
    output = compare('--format', 'markdown', more=99_000,
                     name='operator|<b>`@all`\n\x1b').stdout
    assert '`` operator\\|<b>`@all`?? `` | `prog` | 0 | 1,098,000 |' in output
    assert output.count('| ---') == 3 and output.count('\n| --- ') == 1


def test_a_failure_or_another_setup_is_pointed_out():
    result = compare('--threshold', '1', more=-900_000, status=139,
                     setup={'arch': 'aarch64'})
    assert result.returncode == 1
    assert 'failed with status 139' in result.stdout
    assert 'arch was x86_64, and is aarch64' in result.stdout


@pytest.mark.parametrize('options, changes, cause', [
    ('--threshold nan', {}, 'takes a percentage'),
    ('--threshold=-1', {}, 'takes a percentage'),
    ('--event cycles', {}, "'cycles:u' is not in both"),
    ('', {'version': 2}, 'needs a newer perfvm'),
    ('', {'format': 'other'}, 'is not a result'),
    ('--threshold nope/1', {}, "no benchmark matches 'nope'"),
    ('--threshold cycles=1', {}, "'cycles:u' is not in both"),
    ('--format pdf', {}, 'takes text, markdown, json or html'),
    ('--thresold 1', {}, 'Unknown option --thresold'),
    ('', {'events': {'a': '1'}}, 'damaged: events.a is not an integer'),
    ('', {'status': -1}, 'status is out of range'),
    ('', {'other_runs': [{}]}, 'other_runs[0].events is missing'),
    ('', {'benchmarks': [{'name': 1}]}, 'benchmarks[0].name is not a string'),
    ('', {'profile': {'events': [], 'names': [], 'lines': '3 0 0 0;'}},
     'profile.lines has a bad row')])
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


@pytest.mark.parametrize('base, new, status', [
    (139, 0, 1), (0, 101, 1), (139, 139, 1), (1, 1, 1)])
def test_a_failure_is_never_within_the_threshold(base, new, status):
    for name, each in ('base', base), ('new', new):
        Path(name).write_text(json.dumps({**json.loads(BASE.read_text()),
                                          'status': each}))
    for form in 'text', 'markdown', 'json':
        result = perfvm('compare', 'base', 'new', '--threshold=1', '--format',
                        form)
        assert result.returncode == status and 'within' not in result.stdout
        assert f'failed with status {new or base}' in result.stdout


@pytest.mark.parametrize('base, new, status', [(1, 1, 0), (0, 0, 1)])
def test_an_expected_status_is_the_right_one(base, new, status):
    save('base', benchmark({'main': 1}, status=base))
    save('new', benchmark({'main': 1}, status=new, expected_status=1))
    result = perfvm('compare', 'base', 'new', '--threshold=1')
    assert result.returncode == status
    assert ('status 0, and not 1' in result.stdout) == bool(status)


def save_suite(path, *benchmarks):
    save(path, {**json.loads(BASE.read_text()), 'events': {},
                'benchmarks': benchmarks})


def test_a_count_of_nothing_passes_only_after_a_runs_dumps():
    def status(*counts):
        save_suite('side', *(benchmark({'main': count}, name=name)
                             for name, count in counts))
        result = perfvm('compare', 'side', 'side', '--threshold=1')
        assert ('nothing was counted' in result.stdout) == result.returncode
        return result.returncode

    assert status(('a', 5), ('b', 0)) == status(('a/b', 0), ('a', 5)) == 1
    assert status(('a/b', 5), ('a', 0)) == 0


def test_a_benchmark_may_not_go_missing():
    kept, dropped = (benchmark({'main': 1}, name=name) for name in 'ab')
    save_suite('base', kept, dropped)
    save_suite('new', kept)
    result = perfvm('compare', 'base', 'new', '--threshold=1')
    assert result.returncode == 1 and 'missing now: b.' in result.stdout
    perfvm('compare', 'base', 'new', '--threshold=1', '--allow-missing',
           check=True)


@pytest.mark.parametrize('base, new, options, status', [
    (['1'], ['50'], [], 1), (['1'], [], [], 1), (['5'], ['50'], [], 0),
    ([], ['50'], ['--threshold=1'], 1)])
def test_a_change_cannot_loosen_its_threshold(base, new, options, status):
    save('base', benchmark({'main': 100}, thresholds=base))
    save('new', benchmark({'main': 102}, thresholds=new))
    result = perfvm('compare', 'base', 'new', *options)
    assert result.returncode == status and 'loosens' in result.stdout


@pytest.mark.parametrize('count', [3, 3000])
def test_markdown_opens_with_the_benchmarks_and_fits_a_comment(count):
    for side, more in ('base', 0), ('new', 1):
        save_suite(side, *(benchmark(
            {f'function {k}': 10_000 + more * 900 * (n % 3 == 2)
             for k in range(20)}, name=f'case {n}') for n in range(count)))
    text = perfvm('compare', 'base', 'new', '--threshold=5',
                  '--format=markdown').stdout
    summary, *details = text[text.index('|'):].split('\n\n')
    assert len(text) <= 65536
    assert summary.splitlines()[2].startswith('| `case 2` |')
    assert len(summary.splitlines()) == 5 or 'Benchmarks left out' in text
    assert details[-2 if count > 3 else 0].count('↳') == 20
    assert all('`case 0`' not in table for table in details)


def test_a_result_as_other_tools_save_it():
    stored = {**json.loads(BASE.read_text()), 'unknown': [{'key': None}],
              'command': ['./prog', '\udcff\\ud800\U0001f600']}
    Path('saved').write_text(json.dumps(stored, indent=2), 'utf-8-sig',
                             newline='\r\n')
    output = perfvm('compare', BASE, 'saved', '--threshold=0', check=True)
    assert "is ./prog '\ufffd\\ud800\U0001f600'." in output.stdout


@pytest.mark.parametrize('encoding', ['utf-16', 'latin-1'])
def test_a_result_that_is_not_utf_8(encoding):
    stored = {**json.loads(BASE.read_text()), 'command': ['größe']}
    Path('saved').write_text(json.dumps(stored, ensure_ascii=False), encoding)
    result = perfvm('compare', BASE, 'saved')
    assert result.returncode == 125
    assert result.stderr == 'perfvm: saved is not text in UTF-8\n'


@pytest.mark.parametrize('text', ['', '[' * 10**6, "['\"', " + '[' * 10**6,
                                  BASE.read_text()[:200], '\0', '1'],
                         ids=range(6))
def test_what_is_no_result(text):
    Path('bad').write_text(text)
    result = perfvm('compare', BASE, 'bad')
    assert result.returncode == 125
    assert result.stderr.startswith('perfvm: bad is not a result')


def benchmark(costs, calls=(), **keys):
    """A call is a caller, a callee and its inclusive cost."""
    number = {name: index for index, name in enumerate(costs, 1)}
    total = sum(costs.values())
    return {**json.loads(BASE.read_text()), 'events': {
        'instructions:u': total, 'branches:u': keys.pop('branches', 100)},
        'functions': [{'file': 'prog', 'name': name, 'instructions': cost}
                      for name, cost in costs.items()],
        'profile': {
            'events': ['instructions:u'], 'names': [], 'stacks': '',
            'lines': ''.join(f'{number[name]} 0 0 0 {cost};'
                             for name, cost in costs.items()),
            'calls': ''.join(f'{number[caller]} {number[callee]} 0 0 0 1 {n};'
                             for caller, callee, n in calls)}, **keys}


def save(path, stored):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(stored))


def changes(base, new):
    save('base', base)
    save('new', new)
    return [(row['name'], row['change'], row['caller']) for row in
            compare_as_json('base', 'new')['benchmarks'][0]['functions']]


def test_cost_that_only_moved_is_no_change():
    base = benchmark({'main': 500, 'helper': 9000, 'inner': 300, 'old': 70_000,
                      'hot': 100},
                     [('main', 'helper', 9300), ('helper', 'inner', 300),
                      ('main', 'old', 70_000), ('main', 'hot', 100)])
    new = benchmark({'main': 9800, 'renamed': 70_000, 'hot': 140},
                    [('main', 'renamed', 70_000), ('main', 'hot', 140)])
    assert changes(base, new) == [('hot', 40, 'main')]
    assert changes(new, base) == [('hot', -40, 'main')]


def test_opposite_changes_of_one_size_are_both_shown():
    base, new = (benchmark({'main': 1, 'parse': a, 'render': b},
                           [('main', 'parse', a), ('main', 'render', b)])
                 for a, b in ((100, 900), (900, 100)))
    assert changes(base, new) == [('parse', 800, 'main'),
                                  ('render', -800, 'main')]


def test_functions_pair_across_a_librarys_versions():
    base, new = benchmark({'parse': 100}), benchmark({'parse': 150})
    base['functions'][0]['file'] = 'libdemo.so.1.9.0'
    new['functions'][0]['file'] = 'libdemo.so.1.10.0'
    assert changes(base, new) == [('parse', 50, None)]


def test_a_bare_interpreter_is_told_how_to_name_its_script():
    for name, cost in ('base', 1), ('new', 2):
        stored = benchmark({'_PyEval_EvalFrameDefault': cost})
        stored['functions'][0]['file'] = 'python3.14'
        save(name, stored)
    assert 'python3 -X perf' in perfvm('compare', 'base', 'new').stdout


def test_folded_stacks_stay_near_the_results_size():
    names = {f'function_with_a_long_name_{n}': 1 for n in range(900)}
    stored = benchmark(names)
    stored['profile']['stacks'] = ''.join(f'{n} {n + 1} 1;'
                                          for n in range(900))
    save('deep', stored)
    few, every = (perfvm('export', '--format=folded', *options, 'deep')
                  for options in ([], ['--all-chains']))
    assert len(few.stdout) <= 10 * os.path.getsize('deep') < len(every.stdout)
    assert sum(int(line.split()[-1]) for line in few.stdout.splitlines()
               ) == every.stdout.count('\n') == 900
    assert '--all-chains' in few.stderr


def test_the_caller_is_the_one_that_grew_and_not_the_busiest():
    base, new = (benchmark({'busy': 1, 'grown': 1, 'leaf': 9000 + n},
                           [('busy', 'leaf', 9000), ('grown', 'leaf', n)])
                 for n in (10, 50))
    assert changes(base, new) == [('leaf', 40, 'grown')]


def test_the_rows_add_up_to_the_change():
    generator = random.Random(1)
    for _ in range(20):
        sides = []
        for _ in range(2):
            costs = {name: generator.choice([1, 10, 100]) * generator.randint(
                99, 101) for name in generator.sample('abcdefghijkl', 8)}
            sides.append(benchmark(costs, [
                (*generator.sample([*costs], 2), generator.randrange(9999))
                for _ in range(12)]))
        base, new = (side['events']['instructions:u'] for side in sides)
        assert sum(row[1] for row in changes(*sides)) == new - base


def test_names_fit_the_terminal():
    name = ('std::map<std::basic_string<char, std::char_traits<char> >, int>::'
            'operator[](std::basic_string<char> const&)')
    save('base', benchmark({name: 1, '名' * 99: 1}))
    save('new', benchmark({name: 2, '名' * 99: 2}))
    output = perfvm('compare', 'base', 'new',
                    env={**os.environ, 'COLUMNS': '70'}).stdout
    assert 'std::map<…>::operator[](…) ' in output
    assert max(len(line) + line.count('名')
               for line in output.splitlines()) <= 70


@pytest.mark.parametrize('options, regressed', [
    ('', ['strict']), ('--threshold=1', ['strict', 'plain']),
    ('--threshold=1 --threshold=*t/5', ['plain']),
    ('--threshold=p*/branches=9 --threshold=strict/3', ['plain']),
    ('--threshold=branches:u=10 --threshold=strict/3', [])])
def test_thresholds_for_benchmarks_and_events_across_folders(options,
                                                             regressed):
    for side, cost, branches in ('base', 1000, 100), ('new', 1020, 110):
        strict, plain = (benchmark({'main': cost}, branches=branches, **keys)
                         for keys in ({'name': 'strict', 'thresholds': ['0']},
                                      {'name': 'plain'}))
        shards = [[strict], [plain]] if side == 'new' else [[strict, plain]]
        for index, shard in enumerate(shards):
            save(f'{side}/{index}/result.json', {
                **json.loads(BASE.read_text()), 'events': {},
                'benchmarks': shard})
    verdicts = compare_as_json('base', 'new', *options.split())['benchmarks']
    assert [each['name'] for each in verdicts
            if each['verdict'] == 'regressed'] == regressed
    result = perfvm('compare', 'base', 'new', *options.split())
    assert result.returncode == bool(regressed)
    assert result.stdout.startswith(
        f'{len(regressed)} of 2 benchmarks went past' if regressed else
        '2 of 2 benchmarks passed.')


def test_each_difference_is_named():
    save('base', benchmark({'main': 1}, libraries={'libz.so': 'a', 'x': 'b'}))
    save('new', benchmark({'main': 1}, libraries={'libz.so': 'c', 'y': 'd'},
                          command=['./prog', 'a b']))
    assert re.findall(': (.*)', perfvm('compare', 'base', 'new').stdout) == [
        "command was ./prog, and is ./prog 'a b'.", 'libz.so was a, and is c.',
        'x was b, and is none.', 'y was none, and is d.']


def test_newly_named_functions_of_the_c_library_are_no_change():
    new = benchmark({'main': 999_005, 'malloc': 600, 'free': 400})
    for row in new['functions'][1:]:
        row['file'] = 'libc.so.6'
    assert changes(json.loads(BASE.read_text()), new) == [('main', 5, None)]


def test_the_first_releases_result_is_exported_and_drawn():
    assert perfvm('export', '--format=folded', BASE).stdout == (
        '[libc.so.6] 1000\nmain 999000\n')
    assert perfvm('export', BASE).stdout.endswith('totals: 1000000\n')
    assert '>main<' in perfvm('flamegraph', '-o', '-', BASE).stdout
    refused = perfvm('export', '--format=folded', '--event=l1d-misses', BASE)
    assert refused.returncode == 125 and 'no counts of' in refused.stderr
