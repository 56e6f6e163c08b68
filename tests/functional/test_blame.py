# SPDX-License-Identifier: GPL-2.0-or-later
"""The first row of compare names the line that was edited."""

import shutil
import subprocess
from pathlib import Path

import pytest

from harness import compile_program, provision
from harness.launcher import GUEST_SOURCES
from harness.launcher_fixtures import in_empty_directory  # noqa: F401
from harness.stat_results import compare, functions, stat

PYTHON = '--package', 'python3'
SCRIPT = '''
def work():
    return sum(range(2000))

def grow():
    {}
    return work()

for _ in range(50):
    grow()
    work()
'''


def set_up():
    provision('x86_64', *PYTHON)


def rows(*sides, options=()):
    """Each side is a list of flags for blamed.c."""
    shutil.copy(GUEST_SOURCES / 'blamed.c', '.')
    for name, flags in zip(('base', 'new'), sides):
        compile_program('x86_64', Path('blamed.c').absolute(), 'program',
                        *flags)
        stat('--model=off', './program', output=name, check=True)
    benchmark, = compare('base', 'new', '--functions=999',
                         *options)['benchmarks']
    assert sum(row['change'] for row in benchmark['functions']) == (
        benchmark['events'][0]['change'])
    return benchmark['functions']


def line_of(kind):
    text = Path('blamed.c').read_text()
    return text.count('\n', 0, text.index(f'IF_PLANTED({kind},')) + 1


@pytest.mark.parametrize('kind, expected', [
    ('LOOP', {'name': 'main', 'callee': None}),
    ('ALLOCATION', {'name': 'store', 'calls': 1000, 'caller': 'main'}),
    ('LIBRARY', {'name': 'main', 'callee': 'snprintf', 'calls': 1000}),
    ('INLINED', {'name': 'store', 'inlined': 'mix'}),
    ('CALLBACK', {'name': 'order', 'caller': 'main'}),
    ('REPETITION', {'name': 'main', 'callee': 'store', 'calls': 1000}),
    ('REENTRY', {'name': 'nested', 'callee': 'evaluate', 'calls': 1})])
def test_a_planted_regression(kind, expected):
    first, *_ = rows([], [f'-DPLANT={kind}'])
    assert {key: first[key] for key in expected} == expected
    assert first['source'] == './blamed.c'
    # Of two like calls, nothing tells which is the new one.
    assert first['line'] - line_of(kind) in (
        (0, 1) if kind in ('REPETITION', 'REENTRY') else (0,))


def test_flat_rows_are_the_librarys():
    assert rows([], ['-DPLANT=LIBRARY'],
                options=['--flat'])[0]['file'] == 'libc.so.6'


def test_a_helper_that_is_no_longer_inlined_keeps_only_its_growth():
    first, *_ = rows([], ['-DPLANT=INLINED', '-DHELPER_IS=NOINLINE'])
    assert (first['name'], first['line']) == ('mix', line_of('INLINED'))
    assert first['change'] < first['new'] - 20_000


def test_the_same_code_under_a_new_name_is_no_change():
    assert rows([], ['-Dorder=renamed']) == []


def test_other_code_of_the_same_cost_is_a_change():
    for name, operation in ('add', '+='), ('flip', '^='):
        Path('p.c').write_text(f'''volatile long x;
            __attribute__((noinline)) void {name}(long n) {{
                while (n--) x {operation} n; }}
            int main(int count) {{ {name}(1000 * count); }}''')
        subprocess.run(['cc', '-w', '-O1', 'p.c'], check=True)
        stat('--model=off', './a.out', output=name, check=True)
    found = compare('add', 'flip')['benchmarks'][0]['functions']
    assert {row['callee'] or row['name'] for row in found} == {'add', 'flip'}


def run_script(edit, output, *options):
    Path('script.py').write_text(SCRIPT.format(edit))
    return stat('--model=off', *PYTHON, *options, 'python3', '-SX', 'perf',
                'script.py', output=output, check=True)[1]


@pytest.mark.parametrize('edit, callee, calls', [
    ('sorted(range(2000), key=str)', None, 0), ('work()', 'work', 50)])
def test_a_script_is_blamed_and_not_its_interpreter(edit, callee, calls):
    run_script('pass', 'base')
    run_script(edit, 'new')
    first = compare('base', 'new')['benchmarks'][0]['functions'][0]
    assert (first['name'], first['source'], first['callee'],
            first['calls']) == ('grow', './script.py', callee, calls)


def test_only_finds_a_scripts_function():
    whole = functions(run_script('pass', 'whole'), 'inclusive')
    part = run_script('pass', 'part', '--only=grow')
    assert part['events']['instructions:u'] == (
        whole['py::grow:/mnt/share/script.py'])
