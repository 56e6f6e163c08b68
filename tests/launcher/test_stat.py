# SPDX-License-Identifier: GPL-2.0-or-later
"""perfvm stat counts exactly and repeatably."""

import os
import re
import signal

import pytest

from harness import ARCHES, compile_program, perfvm
from harness.known_counts import LAPS
from harness.perf import FREESTANDING
from harness.pmus import PMUS
from harness.stat_results import functions, stat


@pytest.mark.parametrize('arch', ARCHES)
def test_counts_follow_from_the_source(arch):
    laps = 1_000_003
    compile_program(arch, 'known-counts.S', 'calls', *FREESTANDING,
                    '-Wl,-e,calls', f'-DN={laps}')
    run, result = stat('--arch', arch, './calls', check=True)
    instructions, branches = LAPS['calls'].counts(PMUS[arch], laps)
    events = result['events']
    assert events['instructions:u'] == 4 + instructions + 4
    assert events['branches:u'] == branches + PMUS[arch].system_call_branches
    assert 0 < events['l1i-misses:u'] < events['l1i-misses:k'] < (
        events['instructions:k'])
    assert re.search(rf'^instructions +{events["instructions:u"]:,} ',
                     run.stderr.decode(), re.M)
    assert functions(result)


@pytest.mark.parametrize('arch', ['x86_64', 'aarch64', 'loongarch64'])
def test_what_would_differ_is_pinned(arch, tmp_path):
    runs = []
    for name in 'a', 'a much, much longer name':
        (tmp_path / name).mkdir()
        compile_program(arch, 'unsteady.c', f'{name}/program')
        (tmp_path / 'input').write_bytes(bytes(3 << 20))
        with open('input') as file:
            run, result = stat('--arch', arch, '--model', 'off', './program',
                               cwd=name, stdin=file, check=True,
                               env={**os.environ, 'TERM': name})
        runs.append((run.stdout, result))
    assert runs[0] == runs[1]
    assert b'reads 3\n' in runs[0][0] and b'vdso 0\n' not in runs[0][0]
    assert 'l1d-misses:u' not in result['events']


def test_a_planted_regression_is_blamed_on_its_function():
    for name, extra in ('old', 0), ('new', 21_000):
        compile_program('x86_64', 'regression.c', name, f'-DEXTRA={extra}')
        stat(f'./{name}', output=f'{name}.json', check=True)
    result = perfvm('compare', 'old.json', 'new.json', '--threshold', '0.05')
    assert result.returncode == 1
    assert re.search(r'instructions:u changed by \+0\.(09|10)\d%, past',
                     result.stdout), result.stdout
    blamed = result.stdout.split('\n\n')[1].splitlines()[1::2]
    assert [row.split()[:2] for row in blamed] == [['checksum', 'new']]


def test_children_count_and_the_status_passes():
    compile_program('x86_64', 'regression.c', 'child', '-DEXTRA=0')
    _, alone = stat('./child', check=True)
    run, result = stat('--user', '1000', '--', 'sh', '-c',
                       'cp child /tmp; /tmp/child; /tmp/child; exit 3')
    assert (run.returncode, result['status']) == (3, 3)
    assert functions(result)['by_value'] == 2 * functions(alone)['by_value']


def test_a_broken_pipe_during_the_run_does_not_end_the_report():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as nobody_reads:
        run = perfvm('stat', '-o', 'result.json', 'yes', stdout=nobody_reads)
    assert run.returncode == 128 + signal.SIGPIPE
    assert 'instructions' in run.stderr and 'cut short' in run.stderr


def test_an_earlier_result_outlives_a_run_that_measures_nothing(tmp_path):
    (tmp_path / 'result.json').write_text('"earlier"')
    (tmp_path / 'temporary').mkdir()
    run, result = stat('./absent', env={**os.environ,
                                        'TMPDIR': str(tmp_path / 'temporary')})
    assert (run.returncode, result) == (127, 'earlier')
    assert b'not measured' in run.stderr
    assert os.listdir('temporary') == []
