# SPDX-License-Identifier: GPL-2.0-or-later
"""Deadlocks, crashes and timeouts: their stacks, and stopping them in gdb."""

import fcntl
import os
import re
import shlex
import subprocess
import time
from pathlib import Path

import pytest

from harness import compile_program, perfvm
from harness.launcher import GUEST_SOURCES, PERFVM, TIMEOUT
from harness.launcher_fixtures import in_empty_directory  # noqa: F401
from provision.architectures import ARCHITECTURES

SOURCE = GUEST_SOURCES / 'failing.c'
DEADLOCK = 120


def place(function, mark):
    text = SOURCE.read_text()
    line = text.count('\n', 0, text.index(f'/* {mark} */')) + 1
    return function, line


def build(arch='x86_64'):
    compile_program(arch, SOURCE, 'program', '-O0', '-fPIE', '-pie')


def own_frames(pattern, text):
    return [(function, int(line)) for function, line in
            re.findall(pattern + r' at \S*failing\.c:(\d+)$', text, re.M)]


def stacks(result):
    """For each thread in turn, its frames that are the program's own."""
    return [own_frames(r'^perfvm:     (\w+)', thread) for thread in
            re.split(r'^perfvm: thread \d+', result.stderr, flags=re.M)[1:]]


def innermost(result):
    return [frames[0] for frames in stacks(result) if frames]


def stat(*arguments, status):
    result = perfvm('stat', *arguments)
    assert result.returncode == status, result.stderr
    assert ('deadlock' in result.stderr.replace(str(SOURCE), '')) == (
        status == DEADLOCK)
    return result


@pytest.mark.parametrize('arch', ARCHITECTURES)
def test_crashes_and_a_deadlock_show_their_stacks(arch):
    build(arch)
    result = stat('--arch', arch, 'sh', '-c',
                  './program fault; ./program abort; ./program mutexes; :',
                  status=DEADLOCK)
    found = innermost(result)
    assert found[:2] == [place('store_to_null', 'volatile store'),
                         place('give_up', 'abort')]
    assert found[-2:] == [place('lock_forwards', 'forwards'),
                          place('lock_backwards', 'backwards')]
    assert stacks(result)[-2][-1] == place('main', 'main')


@pytest.mark.parametrize('how, places', [
    ('condition', [('miss_signal', 'condition')]),
    ('pipe', [('read_on_both_sides', 'parent'),
              ('read_on_both_sides', 'child')]),
    ('socket', [('poll_own_socket', 'poll')]),
])
def test_other_deadlocks(how, places):
    build()
    assert innermost(stat('./program', how, status=DEADLOCK)) == [
        place(*each) for each in places]


def test_without_calls_only_the_innermost_function_is_shown():
    build()
    result = stat('--calls=off', './program', 'fault', status=139)
    assert stacks(result)[0] == [place('store_to_null', 'volatile store')]
    assert '--calls on shows the callers' in result.stderr


def test_a_timeout_shows_where_each_thread_was():
    build()
    stat('true', status=0)
    result = stat('--timeout=6', './program', 'spin', status=124)
    assert result.stdout == 'spinning\n'
    assert innermost(result) == [place('spin', 'spin'),
                                 place('wait_for_ever', 'pause')]


def test_an_exit_shows_no_stacks():
    build()
    assert not stacks(stat('./program', 'exit', status=3))


def test_run_names_the_waits_and_the_command_that_has_the_stacks():
    build()
    result = perfvm('run', '--seed=3', './program', 'mutexes')
    assert result.returncode == DEADLOCK
    assert len(re.findall(r'\(program\) waits in futex', result.stderr)) == 2
    _, _, *words = shlex.split(result.stderr.rsplit(': ', 1)[1])
    assert len(stacks(stat(*words, status=DEADLOCK))) == 2


def test_a_wait_that_ends_by_itself_is_no_deadlock():
    build()
    stat('./program', 'timers', status=0)


def test_a_blocked_leftover_is_no_deadlock():
    build()
    stat('sh', '-c', './program mutexes &', status=0)


def test_a_wait_for_the_host_is_no_deadlock():
    """These guests sleep in real time, and look for a deadlock each second."""
    build()
    stat('true', status=0)
    with open('lock', 'w') as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        runs = [subprocess.Popen([PERFVM, 'stat', './program', how],
                                 stdin=subprocess.PIPE, stdout=subprocess.PIPE)
                for how in ('read-input', 'poll-input', 'lock')]
        for run in runs:
            assert run.stdout.readline() == b'waiting\n'
        time.sleep(4)
    for run in runs:
        run.communicate(b'x', TIMEOUT)
    assert [run.returncode for run in runs] == [0, 0, 0]


def debug(result, *commands):
    """Follow the lines that perfvm prints, and return what gdb has said."""
    line = re.search('this stops it in gdb: (.*)', result.stderr)[1]
    path = f'{Path(PERFVM).parent}:{os.environ["PATH"]}'
    with subprocess.Popen(f'exec {line}', shell=True, text=True,
                          env={**os.environ, 'PATH': path},
                          stderr=subprocess.PIPE) as launcher:
        attach = next(line for line in launcher.stderr
                      if 'gdb-multiarch' in line)
        session = subprocess.run(
            [*shlex.split(attach), '-batch',
             *(word for command in commands for word in ('-ex', command))],
            capture_output=True, text=True, timeout=TIMEOUT)
        launcher.communicate(timeout=TIMEOUT)
    assert launcher.returncode == result.returncode
    return session.stdout


def gdb_frames(text):
    return own_frames(r'^#\d+ .*?(\w+) \(.*\)', text)


def test_gdb_stops_the_same_run_where_a_race_crashes(tmp_path_factory):
    build()
    seeds = {}
    for seed in map(str, range(40)):
        status = perfvm('stat', '--seed', seed, './program', 'race').returncode
        seeds[status] = seed
        if len(seeds) == 2:
            break
    assert set(seeds) == {0, 139}
    log = tmp_path_factory.mktemp('logs') / 'schedule'
    result = stat('--seed', seeds[139], '--schedule-log', log, './program',
                  'race', status=139)
    plain = log.read_text().splitlines()
    said = debug(result, 'bt', 'print pointer', 'print $pc')
    assert gdb_frames(said)[0] == place('use_pointer', 'race')
    # Both schedules are the same, to the nanosecond, up to the fault.
    pc = re.search(r'\) 0x(\w+) <use_pointer', said)[1]
    fault = max(number for number, line in enumerate(plain)
                if pc in line and 'exception' in line)
    assert log.read_text().splitlines()[:fault + 1] == plain[:fault + 1]


def test_gdb_stops_in_each_thread_of_a_deadlock():
    build()
    result = stat('./program', 'mutexes', status=DEADLOCK)
    frames = gdb_frames(debug(result, 'bt', 'continue', 'bt'))
    assert place('lock_forwards', 'forwards') in frames
    assert place('lock_backwards', 'backwards') in frames
