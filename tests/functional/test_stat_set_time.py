# SPDX-License-Identifier: GPL-2.0-or-later
"""A program that runs for a set time gets no passing verdict."""

from pathlib import Path

import pytest

from harness import compile_program, perfvm
from harness.launcher_fixtures import in_empty_directory  # noqa: F401
from harness.stat_results import stat
from provision.architectures import ARCHITECTURES


def measure(mode, *options, arch='x86_64', **keywords):
    compile_program(arch, 'set-time.c', 'program', '-pthread')
    run, result = stat('--arch', arch, *options, './program', mode,
                       check=True, **keywords)
    assert run.stdout == mode.encode() + b'\n' and not result['notes']
    return result


def judge():
    return perfvm('compare', '--threshold=1', *['result.json'] * 2)


@pytest.mark.parametrize('arch, mode', [
    *((arch, 'clock') for arch in ARCHITECTURES),
    ('x86_64', 'alarm'), ('x86_64', 'thread')])
def test_a_set_time_fails_the_gate(arch, mode):
    assert measure(mode, '--model=off', arch=arch)['runs_for_set_time']
    verdict = judge()
    assert verdict.returncode == 1 and 'set time' in verdict.stdout


def test_set_work_passes_though_it_reads_the_clock():
    result = measure('count')
    assert result['watches_clock'] and 'runs_for_set_time' not in result
    assert judge().returncode == 0


def test_a_program_that_ignores_the_clock_runs_once():
    assert 'watches_clock' not in measure('nothing')


def test_starting_programs_is_no_reason_for_a_second_run():
    _, result = stat('--model=off', 'sh', '-c', '/bin/true; ' * 20, check=True)
    assert 'watches_clock' not in result


def test_a_script_whose_programs_each_read_the_clock_once():
    compile_program('x86_64', 'set-time.c', 'program', '-pthread')
    _, result = stat('--model=off', '--calls=off', 'sh', '-c', '''
        end=$(($(./program) + 50))
        while [ $(./program) -lt $end ]; do :; done''', check=True)
    assert result['runs_for_set_time']


def test_each_dump_is_judged_alone():
    assert {each['name']: 'runs_for_set_time' in each
            for each in measure('dumps')['benchmarks']} == {
        'by the clock': True, 'by count': False}


@pytest.mark.parametrize('root', [(), ('--root=host',)], ids=['ours', 'host'])
def test_a_trial_leaves_the_share_alone(root):
    assert 'runs_for_set_time' not in measure('log', *root)
    assert Path('log').read_text() == 'a line\n'


def test_a_trial_gets_the_same_input():
    assert measure('asked', input=b'y')['runs_for_set_time']
    Path('input').write_text('ny')
    with open('input', 'rb', buffering=0) as file:
        file.read(1)
        assert measure('asked', stdin=file)['runs_for_set_time']


def test_pythons_timeit():
    _, result = stat('--model=off', '--calls=off', 'python3', '-c',
                     'import timeit; timeit.Timer("2 ** 99999").autorange()',
                     check=True)
    assert result['runs_for_set_time']


def test_pythons_locks_are_no_reason_for_a_second_run():
    _, result = stat('--model=off', '--calls=off', 'python3', '-c',
                     'for i in range(2000): print(i)', check=True)
    assert 'watches_clock' not in result
