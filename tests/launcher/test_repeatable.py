# SPDX-License-Identifier: GPL-2.0-or-later
"""--repeatable: its options, streams and files, and what it admits to."""

import json
import os
import platform
import random
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import compile_program, perfvm

YEAR_2037 = 2114380800
FINGERPRINT = re.compile(r'perfvm: seed (\d+), fingerprint ([0-9a-f]{16})\n')

RUN = 'run', '--repeatable'


def run(script, *options, **keywords):
    return perfvm(*RUN, *options, '--', 'sh', '-c', script, **keywords)


def stat(*arguments, **keywords):
    result = perfvm('stat', '-o', '-', *arguments, check=True, **keywords)
    return result, json.loads(result.stdout[result.stdout.index('{\n'):])


def test_a_seed_chooses_the_run_and_the_log_shows_where_two_part():
    os.mkdir('share')
    compile_program('x86_64', 'racy-threads.c', 'share/race')
    runs = [run('./race; head -c8 /dev/urandom | od -x', '--seed', seed,
                '--schedule-log', f'../{n}.log', cwd='share', check=True)
            for n, seed in enumerate('112')]
    assert [FINGERPRINT.fullmatch(each.stderr)[1] for each in runs] == [*'112']
    logs = [Path(f'{n}.log').read_text() for n in range(3)]
    assert re.search(r'^\d+ cpu0 0x\w+ interrupt$', logs[0], re.M)
    for first, again, other in (logs, [each.stderr for each in runs],
                                *zip(*(each.stdout.split('\n', 1)
                                       for each in runs))):
        assert first == again != other


def test_a_sleep_takes_the_guests_time_alone():
    """The harness would give up long before."""
    before, after = map(int, run('date +%s; sleep 1000; date +%s',
                                 check=True).stdout.split())
    assert 0 <= before - YEAR_2037 < 60 and after - before in (1000, 1001)


def test_another_date_can_be_chosen():
    assert run('touch new; date -r new +%FT%R; date +%FT%R', '--date',
               '2001-02-03T04:05:00', check=True
               ).stdout == '2001-02-03T04:05\n' * 2
    assert os.stat('new').st_mtime == pytest.approx(time.time(), abs=600)


def test_no_date_of_the_guests_is_left_on_the_host():
    run('''touch /tmp/a; cp -p /tmp/a copied; touch -d @$(date +%s) now
           touch -d @$(($(date +%s) + 3600)) soon
           touch -d @$(($(date +%s) - 3600)) lately''', check=True)
    ahead = {name: os.stat(name).st_mtime - time.time()
             for name in os.listdir()}
    assert ahead == pytest.approx(
        {'copied': 0, 'now': 0, 'soon': 3600, 'lately': -3600}, abs=600)


@pytest.mark.skipif(platform.machine() != 'x86_64',
                    reason="the host's Python is needed")
def test_no_run_takes_its_source_for_that_of_an_earlier_one():
    for number in '123':
        assert run(f'echo "print({number})" >module.py; '
                   '/usr/bin/python3 -Sc "import module"', '--root=host',
                   '--model=off', check=True).stdout == f'{number}\n'
    assert os.listdir('__pycache__')


def test_files_keep_their_times_and_their_order():
    for name in 'zebra', 'old', 'middle':
        Path(name).touch()
    os.utime('old', ns=(0, 1234567890_123456789))
    start = time.time()
    result = run('''find .; stat -c %y old
        touch /tmp/before; sleep 0.02; echo >first; echo >second; sleep 0.02
        touch /tmp/after
        stat -c '%y|%n' /tmp/after /tmp/before [fsz]* | sort -r | cut -d'|' -f2
        cp -p first copy; touch -d @1000 dated; stat -c %Y dated
        mkdir many; cd many; touch $(seq 900); cd ..; rm -r many''',
                 check=True)
    assert result.stdout.split('\n') == [
        '.', './middle', './old', './zebra',
        '2009-02-13 23:31:30.123456789 +0000', '/tmp/after', 'second', 'first',
        '/tmp/before', 'zebra', '1000', '']
    assert start <= os.stat('first').st_mtime < os.stat('second').st_mtime < (
        os.stat('copy').st_mtime) <= time.time()
    assert os.stat('dated').st_mtime == 1000 and not os.path.exists('many')


def test_the_hosts_names_for_the_directory_still_lead_to_it(tmp_path):
    os.mkdir('real')
    os.symlink('real', 'link')
    result = run(f'pwd; echo a >{tmp_path}/real/a; cat {tmp_path}/link/a',
                 cwd='real', env={**os.environ, 'PWD': f'{tmp_path}/link'},
                 check=True)
    assert result.stdout == '/mnt/share\na\n' and os.listdir('real') == ['a']


def test_a_pipe_repeats_however_it_is_written_and_read(spawn):
    data = random.Random(0).randbytes(1_500_000)
    quick = run('cat', input=data, text=False, check=True)
    Path('data').write_bytes(data)
    with subprocess.Popen(['dd', 'if=data', 'bs=777', 'status=none'],
                          stdout=subprocess.PIPE) as writer:
        slow = spawn(*RUN, '--', 'sh', '-c', 'cat', stdin=writer.stdout)
        first = slow.stdout.read(1)
        time.sleep(0.5)
        assert first + slow.stdout.read() == quick.stdout == data
    assert slow.stderr.read() == quick.stderr
    assert FINGERPRINT.fullmatch(quick.stderr.decode())


def test_input_that_never_comes_is_not_waited_for(spawn):
    process = spawn(*RUN, '--', 'true')
    assert FINGERPRINT.fullmatch(process.stderr.read().decode())


def test_a_wait_for_input_lasts_as_long_as_on_the_host(spawn):
    process = spawn(*RUN, '--', 'bash', '-c',
                    'echo; read -t 100 line; echo $line', bufsize=0)
    assert process.stdout.read(1) == b'\n'
    time.sleep(3)
    output, messages = process.communicate(b'late\n')
    assert output == b'late\n' and b'its input began late' in messages


@pytest.mark.parametrize('early, cause', [(b'', b'began late'),
                                          (b'x', b'came with pauses')])
def test_a_dialogue_works_and_is_owned_up_to(spawn, early, cause):
    process = spawn(*RUN, '--', 'sh', '-c', 'echo; cat', bufsize=0)
    process.stdin.write(early)
    assert process.stdout.read(1) == b'\n'
    process.stdin.write(b'one\n')
    assert process.stdout.readline() == early + b'one\n'
    output, messages = process.communicate(b'two\n' * 200_000)
    assert (process.returncode, output) == (0, b'two\n' * 200_000)
    assert b'not repeatable: its input ' + cause in messages


def test_a_signal_gets_past_a_stalled_reader(spawn):
    process = spawn(*RUN, '--', 'sh', '-c',
                    'trap "echo >&2; exit 7" TERM; yes & wait',
                    stdin=subprocess.DEVNULL)
    process.stdout.read(1)
    time.sleep(0.5)
    process.send_signal(signal.SIGTERM)
    assert process.stderr.readline() == b'\n'
    assert b'not repeatable: it was sent a signal' in process.communicate()[1]
    assert process.returncode == 7


def test_a_timeout_is_in_the_hosts_time():
    result = run('while :; do sleep 100; done', '--timeout', '2')
    assert result.returncode == 124


def test_a_result_says_whether_it_repeats():
    result, stored = stat('true')
    assert FINGERPRINT.search(result.stderr).groups() == (
        str(stored['seed']), stored['fingerprint']) and stored['repeatable']
    _, ordinary = stat('--repeatable=off', 'true')
    assert not ordinary['repeatable'] and not ordinary['fingerprint']
    assert ordinary['functions'] == stored['functions']
    result, controlled = stat(f'--name=repeat{os.getpid()}', 'true')
    assert controlled['why_unrepeatable'] == 'it is controlled from outside'
    assert 'not repeatable: it is controlled' in result.stderr


def test_each_of_several_seeds_gets_the_whole_input():
    Path('input').write_text('line\n')
    with open('input') as file:
        result, stored = stat('--seed=5', '--seeds=2', 'cat', stdin=file)
    with open('input') as file:
        _, alone = stat('--seed=6', 'cat', stdin=file)
    assert result.stdout.startswith('line\nline\n{')
    assert 'Spread' in result.stderr and stored['seed'] == 5
    assert stored['other_runs'] == [
        {key: alone[key] for key in ('seed', 'fingerprint', 'events',
                                     'functions', 'profile', 'threads')}]
    refused = perfvm('stat', '--seeds=2', 'cat', input='line\n')
    assert refused.returncode == 125 and 'must be a file' in refused.stderr


def test_a_failed_seed_is_named_with_the_command_that_repeats_it():
    result = perfvm('stat', '--seed', '41', '--seeds=3', '-o', 'result',
                    '--env=A=b c', 'sh', '-c', 'kill -ABRT $$')
    command = re.search('seed 41 failed, and this repeats it: (.*)',
                        result.stderr)[1]
    assert shlex.split(command) == ['perfvm', 'stat', '--env=A=b c', '--seed',
                                    '41', '--', 'sh', '-c', 'kill -ABRT $$']


@pytest.mark.parametrize('words, cause', [
    ('run --repeatable ls', 'put -- before a command'),
    ('run --seed -1 ls', 'from 0 to 4294967295'),
    ('run --date 1.6.2030 ls', 'such as 2030-06-01'),
    ('run --date 2100-01-01 ls', 'from 1971 to 2099'),
    ('stat --repeatable=off --date 2030-06-01 ls', 'needs a repeatable run'),
    ('run --seeds 2 ls', 'Unknown option --seeds'),
    ('stat --seeds 101 ls', 'from 1 to 100'),
    ('stat --seeds 2 --schedule-log log ls', 'takes one run'),
    ('run --net --schedule-log log ls', '--net connects it'),
    ('run --schedule-log absent/log ls', 'cannot write absent/log'),
    ('run --schedule-log /dev/full true', 'No space left')])
def test_errors(words, cause):
    result = perfvm(*words.split())
    assert result.returncode == 125 and cause in result.stderr
