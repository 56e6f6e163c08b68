# SPDX-License-Identifier: GPL-2.0-or-later
"""Nothing stands between a program and its kernel or its CPU."""

import os
import platform
import re
import resource
import subprocess
from pathlib import Path

import pytest

from harness import compile_program, perfvm
from harness.launcher_fixtures import in_empty_directory  # noqa: F401
from harness.stat_results import chains, stat

on_an_x86_host = pytest.mark.skipif(platform.machine() != 'x86_64',
                                    reason="the host's programs are needed")


@pytest.mark.parametrize('command', ['run', 'stat'])
def test_the_kernel_alone_answers(command):
    compile_program('x86_64', 'kernel-answers.c', 'program')
    result = perfvm(command, 'sh', '-c', './program; grep -E '
                    '"^(Seccomp|TracerPid):" /proc/self/status', check=True)
    assert result.stdout == '1000 1000 1000\nTracerPid:\t0\nSeccomp:\t0\n'


@on_an_x86_host
def test_simd_exceptions_trap_as_on_the_host():
    compile_program('x86_64', 'simd-traps.c', 'program')
    expected = subprocess.check_output('./program', text=True)
    assert len(re.findall(r'\d: [3-7] ', expected)) > 30
    assert perfvm('run', './program', check=True).stdout == expected


@pytest.mark.parametrize('arch, options, lines', [
    ('x86_64', (), {'long_load': 1, 'long_store': 1, 'environment_store': 1,
                    'legacy_save': 7, 'extended_save': 8}),
    ('aarch64', ('--cpu', 'max', '--coresight', 'off'),
     {'vector_load': 1, 'vector_store': 1, 'first_fault_load': 1, 'gather': 1,
      'scatter': 1, 'fill': 1, 'copy': 2})], ids=['x86_64', 'aarch64'])
def test_the_model_sees_the_accesses_of_helpers(arch, options, lines):
    compile_program(arch, 'helper-accesses.c', 'program',
                    *['-DARM'] * (arch == 'aarch64'))
    stat('--arch', arch, *options, '--model-option=prefetch=off', './program',
         check=True)
    misses = {chain[-1]: cost for chain, cost in
              chains('result.json', '--event', 'l1d-misses:u').items()}
    assert {name: misses[name] for name in lines} == pytest.approx(
        {name: 1000 * count for name, count in lines.items()}, abs=10)


def test_events_count_by_cgroup():
    result = perfvm('run', 'sh', '-ec', '''
        cd /sys/fs/cgroup; mkdir busy idle; echo $$ >busy/cgroup.procs
        perf stat -x, -a -e instructions:u -G busy true
        perf stat -x, -a -e instructions:u --for-each-cgroup busy,idle true''',
                    check=True)
    assert re.findall(r'^([1-9]|<not counted>).*,instructions:u,(\w+),',
                      re.sub(r'(?m)^[1-9]', '1', result.stderr), re.M) == [
        ('1', 'busy'), ('1', 'busy'), ('<not counted>', 'idle')]


@on_an_x86_host
def test_the_guest_finds_its_own_name_in_the_hosts_root():
    result = perfvm('run', '--root=host', 'sh', '-c',
                    'getent hosts $(uname -n)', check=True)
    assert result.stdout.startswith('127.0.0.1')


@pytest.mark.parametrize('command', ['run', 'stat'])
def test_what_outlives_the_command_finishes_or_is_named(command):
    result = perfvm(command, 'bash', '-c',
                    'sleep 1000 & seq 3 > >(sleep 0.5; tee log)', check=True)
    assert result.stdout == Path('log').read_text() == '1\n2\n3\n'
    assert 'after the command ended: sleep\n' in result.stderr


@on_an_x86_host
def test_the_parent_is_the_real_one_wherever_it_is_mounted(tmp_path):
    for name in 'bin', 'lib':
        os.mkdir(name)
    Path('lib/note').write_text('found\n')
    Path('bin/script').write_text('cat ../lib/note\n')
    for option in '--root=host', '--share=../lib':
        assert perfvm('stat', option, 'sh', 'script', cwd='bin',
                      check=True).stdout == 'found\n'
    assert perfvm('stat', 'sh', '-c', 'pwd', '../lib', cwd='bin',
                  check=True).stdout == '/mnt/share\n'


def test_a_deleted_program_gives_its_room_back():
    program = compile_program('x86_64', 'regression.c', 'program', '-DEXTRA=0')
    os.truncate(program, 5 << 20)
    result = perfvm('stat', 'sh', '-ec', '''
        for i in 1 2 3; do cp program /tmp; /tmp/program; rm /tmp/program; done
        sleep 0.1; df /tmp''', check=True)
    assert int(result.stdout.split()[-4]) < 1000


def test_the_hosts_limit_on_open_files_moves_no_count():
    def count(limit):
        return stat('sh', '-c', 'ls -lR . >/dev/null',
                    output='../result.json', check=True, preexec_fn=lambda:
                    resource.setrlimit(resource.RLIMIT_NOFILE,
                                       (limit, limit)))[1]['events']

    os.mkdir('share')
    os.chdir('share')
    for n in range(400):
        Path(str(n)).touch()
    assert count(256) == count(1024)
