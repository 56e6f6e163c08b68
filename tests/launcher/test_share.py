# SPDX-License-Identifier: GPL-2.0-or-later
"""The share is as safe as a local disk, and behaves like one."""

import fcntl
import os
import subprocess
import time

import pytest

from harness import PERFVM, compile_program, perfvm
from harness.launcher import TIMEOUT
from harness.small_disks import small_disks

LINES = ''.join(f'{number}\n' for number in range(100_000))


def shell(script, *options, **keywords):
    return perfvm('run', *options, '--', 'sh', '-c', script, **keywords)


def run(command):
    return subprocess.run(command, stdin=subprocess.DEVNULL, text=True,
                          capture_output=True, timeout=TIMEOUT)


@pytest.fixture
def on_full_disk(tmp_path):
    """It holds `data`, and `fill` has all the room that is left."""
    disk = tmp_path / 'disk'
    (tmp_path / 'data').write_text(LINES)
    with small_disks('1m', disk) as inside:
        run(inside(disk, 'sh', '-c', 'cp ../data .; cat /dev/urandom >fill'))
        yield lambda *command: run(inside(disk, *command))


def test_a_full_disk_fails_each_command_as_it_would_locally(on_full_disk):
    commands = ["sed -i s/^1/2/ data", 'cp data copy', 'cat data >copy',
                'perf record -e cpu-clock -o copy true', 'gzip -1 fill',
                'echo more >>copy']
    result = on_full_disk(PERFVM, 'run', 'sh', '-c', ''.join(
        f'{command} || echo failed; ' for command in commands) + 'mv fill on')
    assert (result.returncode, result.stdout) == (0, 6 * 'failed\n')
    assert 'No space left on device' in result.stderr
    assert not on_full_disk('cmp', 'data', '../data').returncode
    assert not on_full_disk('test', '-s', 'on').returncode


def test_a_repeatable_run_tells_of_a_full_disk(on_full_disk):
    result = on_full_disk(PERFVM, 'run', '--seed=1', 'cp', 'data', 'copy')
    assert result.returncode == 1
    assert result.stderr.endswith(
        'not repeatable: a call on a shared file failed: No space left on '
        'device\n')


def test_a_mapping_that_cannot_be_stored_fails_the_run(on_full_disk, tmp_path):
    result = on_full_disk(
        PERFVM, 'run', '--root=host', '/usr/bin/python3', '-Sc',
        'import mmap; file = open("mapped", "w+"); file.truncate(9999)\n'
        'mmap.mmap(file.fileno(), 0)[0] = 1')
    assert result.returncode == 125
    assert (f'a mapping of {tmp_path}/disk/mapped: No space left on device'
            in result.stderr)


def test_a_limit_on_the_size_of_files_fails_the_write(tmp_path):
    result = run(['prlimit', '--fsize=100000', PERFVM, 'run', 'dd',
                  'if=/dev/zero', 'of=endless', 'bs=64k'])
    assert result.returncode == 1 and 'File too large' in result.stderr
    assert os.stat('endless').st_size == 100_000


def test_free_space_moves_no_count(tmp_path):
    def table(size):
        with small_disks(size, tmp_path / size) as inside:
            return run(inside(tmp_path / size, PERFVM, 'stat', 'sh', '-c',
                              'seq 5000 >out; df .; rm out')).stderr

    roomy = table('100m')
    assert 'fingerprint' in roomy and table('1m') == roomy


def test_a_repeatable_run_tells_of_a_lock_of_the_hosts():
    words = 'flock -n lock flock -n lock true', '--repeatable', '--root=host'
    assert 'fingerprint' in shell(*words).stderr
    with open('lock') as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        assert shell(*words).stderr.endswith(
            'not repeatable: it met a lock that a program outside held\n')


def test_few_descriptors_suffice_for_a_large_root():
    result = run(['prlimit', '--nofile=200', PERFVM, 'run', '--root=host',
                  'sh', '-c', 'find /usr/include -type f | wc -l'])
    assert int(result.stdout) == len(
        run(['find', '/usr/include', '-type', 'f']).stdout.splitlines()) > 500


def test_a_file_renamed_while_open_leaves_no_other(tmp_path):
    (tmp_path / 'data').write_text('old')
    shell('{ echo new; mv temporary data; } >temporary', check=True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ('data', 'new\n')]


def test_each_kind_of_file_call_works(tmp_path):
    program = compile_program('x86_64', 'file-calls.c', tmp_path / 'calls',
                              '-static')
    # Like the files' owner on the host, when that isn't root.
    unprivileged = ['setpriv', '--bounding-set=-dac_override'] * (
        os.geteuid() == 0)
    result = run([*unprivileged, PERFVM, 'run', '--user', '1000', program])
    outcomes = dict(line.split(': ') for line in result.stdout.splitlines())
    assert len(outcomes) == 34
    assert outcomes == dict.fromkeys(outcomes, 'ok')


def test_times_follow_the_order_of_events():
    compile_program('x86_64', 'file-times.c', 'times')
    for _ in 'maybe booted', 'resumed':
        start = time.time_ns()
        output = perfvm('run', './times', check=True).stdout
        rows = [list(map(int, line.split())) for line in output.splitlines()]
        assert len(rows) == 12 and start < rows[0][0]
        for before, while_open, closed, after in rows:
            # The guest's clock is ahead by the time that a message takes.
            assert before - 20_000_000 < while_open <= closed <= after
        stamps = [start, *(row[2] for row in rows), time.time_ns()]
        assert stamps == sorted(set(stamps))
        assert os.stat('d').st_mtime_ns == stamps[-2]


def test_files_made_in_turn_have_rising_times():
    shell('for n in $(seq 100); do : >$n; done; touch 1; echo >>2', check=True)
    times = [os.stat(str(n)).st_mtime_ns for n in [*range(3, 101), 1, 2]]
    assert times == sorted(set(times))


def test_directories_reached_through_links(tmp_path):
    for name in 'work', 'data':
        (tmp_path / f'real-{name}').mkdir()
        (tmp_path / name).symlink_to(f'real-{name}')
    (tmp_path / 'data/file').write_text('found')
    program = tmp_path / 'work/program'
    program.write_text(f'#!/bin/sh\ncat {tmp_path}/data/file')
    program.chmod(0o755)
    assert perfvm('run', '--share', '../data', program, cwd='work', check=True,
                  env={**os.environ, 'PWD': str(program.parent)}
                  ).stdout == 'found'
