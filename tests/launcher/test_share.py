# SPDX-License-Identifier: GPL-2.0-or-later
"""The share is as safe as a local disk, and behaves like one."""

import os
import re
import resource
import subprocess
import time
from pathlib import Path

import pytest

from harness import CHECKOUT, PERFVM, compile_program, perfvm
from harness.launcher import TIMEOUT

LINES = ''.join(f'{number}\n' for number in range(100_000))


def shell(script, *options, **keywords):
    return perfvm('run', *options, '--', 'sh', '-c', script, **keywords)


def test_a_full_disk_fails_each_command_as_it_would_locally(tmp_path):
    (tmp_path / 'disk').mkdir()
    (tmp_path / 'data').write_text(LINES)
    commands = ["sed -i s/^1/2/ data", 'cp data copy', 'cat data >copy',
                'perf record -e cpu-clock -o copy true', 'gzip -1 fill']
    outside = '''mount -t tmpfs -o size=1m none disk && cd disk && cp ../data .
                 cat /dev/urandom >fill 2>/dev/null
                 "$@"; echo $?; cmp data ../data && test -s fill'''
    result = subprocess.run(
        ['unshare', '--map-root-user', '--mount', 'sh', '-c', outside, 'sh',
         PERFVM, 'run', 'sh', '-c', ''.join(
             f'{command} || echo failed; ' for command in commands)],
        stdin=subprocess.DEVNULL, capture_output=True, text=True,
        timeout=TIMEOUT)
    assert (result.returncode, result.stdout) == (0, 5 * 'failed\n' + '125\n')
    assert (f'perfvm: cannot write {tmp_path}/disk/copy: No space left on '
            'device') in result.stderr


@pytest.fixture
def run_out_of_room(spawn, tmp_path):
    """The failure comes unannounced, while the guest caches its writes."""
    (tmp_path / 'data').write_text(LINES)

    def run(script):
        launcher = spawn('run', 'sh', '-c', f'echo; read line; {script}')
        launcher.stdout.readline()
        qemu, = Path(f'/proc/{launcher.pid}/task/{launcher.pid}/children'
                     ).read_text().split()
        resource.prlimit(int(qemu), resource.RLIMIT_FSIZE, (100_000, 100_000))
        errors = launcher.communicate(b'\n', TIMEOUT)[1].decode()
        assert launcher.returncode != 0
        assert (tmp_path / 'data').read_text() == LINES
        assert re.search(rf'perfvm: cannot write {tmp_path}/\S+: File too '
                         'large', errors)
        return errors

    return run


def test_nothing_whole_is_destroyed_after_a_hidden_failure(run_out_of_room):
    run_out_of_room('''sed -i s/^1/2/ data; cp data copy; rm data; : >data
                       truncate -s 9 data; mv copy data; ln copy whole; :''')
    assert 'whole' not in os.listdir()


def test_a_file_renamed_while_open_gives_the_name_back(run_out_of_room):
    run_out_of_room('{ cat data; mv new data; } >new')
    assert os.listdir() == ['data']


def test_an_endless_writer_hears_of_the_failure(run_out_of_room):
    assert 'dd: error writing' in run_out_of_room(
        'dd if=/dev/zero of=endless bs=64k')


def test_a_file_renamed_while_open_leaves_no_other(tmp_path):
    (tmp_path / 'data').write_text('old')
    shell('{ echo new; mv temporary data; } >temporary', check=True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ('data', 'new\n')]


def test_file_calls_work_unless_the_manual_lists_them(tmp_path):
    program = compile_program('x86_64', 'file-calls.c', tmp_path / 'calls',
                              '-static')
    # Like the files' owner on the host, when that isn't root.
    unprivileged = ['setpriv', '--bounding-set=-dac_override'] * (
        os.geteuid() == 0)
    result = subprocess.run(
        [*unprivileged, PERFVM, 'run', '--user', '1000', program], check=True,
        stdin=subprocess.DEVNULL, capture_output=True, text=True,
        timeout=TIMEOUT)
    outcomes = dict(line.split(': ') for line in result.stdout.splitlines())
    manual = (CHECKOUT / 'docs/share.md').read_text()
    listed = re.findall(r'`([\w/]+)', ' '.join(re.findall(
        r'^\| (.*?) \|', manual.partition("## What 9p can't do")[2], re.M)))
    assert len(outcomes) == 34
    assert {name for name in outcomes if outcomes[name] != 'ok'} == (
        set(listed) & set(outcomes))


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
