# SPDX-License-Identifier: GPL-2.0-or-later
"""Whole runs agree in every figure, whatever the host does meanwhile."""

import contextlib
import functools
import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from harness import ARCHES, PERFVM, Guest, compile_program, perfvm, provision
from harness.launcher import GUEST_SOURCES
from harness.qmp import connect_qmp
from harness.stat_programs import PACKAGES, write_programs

PIPELINE = ('seq 60000 | sort -r | tee sorted | gzip -1 | od -x | head -n 9000'
            '; ls -f; stat -c "%i %y %b" sorted .; rm sorted')
SAMPLES = '''perf record -q -o /tmp/data -N -B --no-bpf-event -c 200003 \
    -e instructions ./program && md5sum /tmp/data && wc -c </tmp/data'''


def set_up():
    provision('x86_64', *PACKAGES)


def machine(arch):
    return ('--arch', arch, '--smp', '2', '--kernel',
            Guest.default_kernel.format(arch=arch))


def measure(arguments, directory, disturb=None):
    """Return the output, and all that stat has found."""
    with tempfile.TemporaryDirectory(prefix='perfvm-') as scratch:
        result, socket = Path(scratch, 'result'), Path(scratch, 'qmp')
        with subprocess.Popen(
                [PERFVM, 'stat', '-o', result,
                 *(['--qmp', socket] if disturb is query else []), *arguments],
                cwd=directory, stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE) as process:
            output = (disturb or read)(process, socket)
        assert process.returncode == 0
        stored = json.loads(result.read_text())
    assert stored['repeatable']
    return output, stored


def read(process, socket):
    return process.stdout.read()


def read_slowly(process, socket):
    output = b''
    while more := process.stdout.read(20_000):
        output += more
        time.sleep(0.02)
    return output


def share_a_host_cpu(process, socket):
    cpu = [max(os.sched_getaffinity(0))]
    os.sched_setaffinity(process.pid, cpu)
    with subprocess.Popen(['sh', '-c', 'while :; do :; done']) as load:
        os.sched_setaffinity(load.pid, cpu)
        try:
            return process.stdout.read()
        finally:
            load.kill()


def query(process, socket):
    output = subprocess.Popen(['cat'], stdin=process.stdout,
                              stdout=(file := tempfile.TemporaryFile()))
    monitor, replies = connect_qmp(socket, process), 0
    # The end of the run shows as one of several errors.
    with contextlib.suppress(Exception):
        while True:
            replies += bool(monitor.cmd('query-pmu'))
    with contextlib.suppress(Exception):
        monitor.close()
    assert output.wait() == 0 and replies > 10
    with file:
        file.seek(0)
        return file.read()


@contextlib.contextmanager
def copy_elsewhere(directory):
    """On another file system, under a longer name, made in another order."""
    with tempfile.TemporaryDirectory(dir='/dev/shm') as scratch:
        copy = Path(scratch, 'a much', 'longer name')
        copy.mkdir(parents=True)
        for path in sorted(directory.iterdir(), reverse=True):
            shutil.copy(path, copy)
        yield copy


def assert_five_runs_agree(directory, *arguments):
    for name in 'some', 'other', 'files':
        (directory / name).write_text(name)
    directory.chmod(0o755)
    run = functools.partial(measure, (*machine('x86_64'), *arguments))
    first = run(directory)
    for disturb in read_slowly, share_a_host_cpu, query:
        assert run(directory, disturb) == first, disturb.__name__
    with copy_elsewhere(directory) as copy:
        assert run(copy) == first
    return first[0].decode()


def test_threads_that_race(tmp_path):
    compile_program('x86_64', 'racy-threads.c', tmp_path / 'program')
    switches = assert_five_runs_agree(tmp_path, './program').split()[0]
    assert int(switches) > 20


def test_go_with_its_collector(tmp_path, tmp_path_factory):
    subprocess.run(
        ['go', 'build', '-o', tmp_path / 'program',
         GUEST_SOURCES / 'collector.go'], check=True,
        env={**os.environ, 'GOARCH': 'amd64', 'CGO_ENABLED': '0',
             'GOCACHE': tmp_path_factory.mktemp('go')})
    collections = assert_five_runs_agree(tmp_path, '--model=off', './program')
    assert int(collections.split()[0]) > 1


def test_python_with_threads_and_timers(tmp_path):
    shutil.copy(GUEST_SOURCES / 'timers.py', tmp_path)
    assert "'c': " in assert_five_runs_agree(
        tmp_path, *PACKAGES, '--model=off', 'python3', '-S', 'timers.py')


def test_a_pipeline(tmp_path):
    assert len(assert_five_runs_agree(tmp_path, '--model=off', 'sh', '-c',
                                      PIPELINE)) > 300_000


@pytest.mark.parametrize('name', ['gzip', 'sqlite3', 'python'])
def test_no_mode_changes_the_count_of_one_thread(name, tmp_path):
    set_up()
    command = write_programs(tmp_path, 20_000, 3000, 10_000)[name]
    # An ordinary machine has the host's entropy.
    query = tmp_path / 'query.sql'
    query.write_text(f'.testctrl prng_seed 1\n{query.read_text()}')
    counts = []
    for options in [], ['--model=off'], ['--repeatable=off']:
        perfvm('stat', '-o', 'result', *PACKAGES, *options,
               '--env=PYTHONHASHSEED=0', '--', *command, cwd=tmp_path,
               text=False, check=True)
        counts.append(json.loads((tmp_path / 'result').read_text())
                      ['events']['instructions:u'])
        (tmp_path / 'result').unlink()
    # Python works out the year as it starts, and a repeatable one is 2037.
    assert counts[0] == counts[1] == pytest.approx(
        counts[2], abs=500 * (name == 'python'))
    assert min(counts) > 10_000_000


@pytest.mark.parametrize('arch', ARCHES)
def test_each_sample_repeats_after_another_boot(arch, tmp_path):
    """With faults, which the seed places."""
    compile_program(arch, 'racy-threads.c', tmp_path / 'program')
    first, second = (
        perfvm('run', *machine(arch), '--seed=3', '--fault=skid=50', *options,
               '--', 'sh', '-c', SAMPLES, cwd=tmp_path, check=True)
        for options in ([], ['--no-snapshot']))
    assert (first.stdout, first.stderr) == (second.stdout, second.stderr)
    assert int(first.stdout.split()[-1]) > 5000
