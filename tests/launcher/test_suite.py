# SPDX-License-Identifier: GPL-2.0-or-later
"""perfvm stat --suite."""

import json
import os
import pty
from pathlib import Path

import pytest

from harness import compile_program, perfvm
from harness.stat_results import compare, functions, stat

SUITE = '''
# A comment
[count words]
command = wc -w
input = words
threshold = 0; branches=5

[crash]
command = sh -c 'echo last words >&2; kill -SEGV $$'

[region]
command = ./harness
only = burn

[no input]
command = cat
input = absent
'''


def test_each_counts_as_it_does_alone_and_a_failure_loses_no_other():
    compile_program('x86_64', 'requests.c', 'harness')
    Path('words').write_text('one two three\n')
    Path('suite').write_text(SUITE, 'utf-8-sig', newline='\r\n')
    run, result = stat('--suite=suite', '--jobs=2', output='../all.json')
    found = {each['name']: each for each in result['benchmarks']}
    assert run.returncode == result['status'] == 139
    assert {name: each['status'] for name, each in found.items()} == {
        'count words': 0, 'crash': 139, 'region/one': 0, 'region/two': 0,
        'region/one #2': 0, 'region': 0, 'no input': 125}
    assert b'last words' in run.stderr and b'cannot read absent' in run.stderr
    assert functions(found['region/one']).keys() >= {'burn'}

    with open('words') as words:
        _, alone = stat('wc', '-w', stdin=words, output='../alone.json')
    ours, terminal = pty.openpty()
    perfvm('stat', '--suite', 'suite', '-o', '../one.json', 'count*',
           stderr=terminal, check=True)
    assert os.read(ours, 99).startswith(b'[1/1] count words')
    one, = json.loads(Path('../one.json').read_text())['benchmarks']
    assert one == found['count words']
    for key in 'events', 'profile', 'setup':
        assert one[key] == alone[key]
    assert [each['verdict'] for each in
            compare('../all.json', '../one.json')['benchmarks']] == [
        'within', *['removed'] * 6]
    gate = perfvm('compare', '../all.json', '../all.json')
    assert gate.returncode == 1
    assert gate.stdout.startswith("2 of 7 benchmarks failed, and can't be")


def test_a_status_can_be_the_right_one():
    Path('suite').write_text('[none]\ncommand = false\nstatus = 1\n')
    stat('--suite=suite', check=True)
    assert compare('result.json', 'result.json',
                   '--threshold=0')['verdict'] == 'within'
    run = perfvm('stat', '--expect-status=1', 'true')
    assert run.returncode == 1 and 'status 0, and not 1' in run.stderr


def test_a_suite_that_could_not_run_keeps_the_earlier_result():
    Path('suite').write_text('[a]\ncommand = ./absent\n'
                             '[b]\ncommand = true\ninstr-atstart = no\n')
    Path('result.json').write_text('"earlier"')
    run, result = stat('--suite=suite')
    assert (run.returncode, result) == (127, 'earlier')
    assert b'./absent' in run.stderr and b'no start request' in run.stderr


@pytest.mark.parametrize('text, cause', [
    ('', 'has no benchmark'), ('[a]\n', 'suite: [a] has no command'),
    ('[a]\ncommand=x\n[a]\ncommand=y', "suite:3: '[a]' is there twice"),
    ('[a]\ncommand=x\ncommand =y', "suite:3: 'command' is there twice"),
    ('[a]\ncomand=x', "'comand' is none of command,"),
    ('[a]\ncommand="x', 'matching quote'),
    ('[a]\ncommand=x\nthreshold=1,5', 'takes a percentage'),
    ('[a]\ncommand=x\ninstr-atstart=maybe', 'takes yes or no'),
    ('[a]\ncommand=x\nstatus=256', 'from 0 to 255'),
    ('command=x', 'does not start with a group'), ('[\xe9]', 'not text in')])
def test_a_bad_file_is_refused(text, cause):
    Path('suite').write_text(text, 'latin-1')
    result = perfvm('stat', '--suite=suite')
    assert result.returncode == 125 and cause in result.stderr
