# SPDX-License-Identifier: GPL-2.0-or-later
"""`perfvm run` feels like running the command locally."""

import os
import random
import signal
import subprocess

import pytest

from harness import perfvm
from harness.launcher import TIMEOUT
from harness.processes import process_table, qemu_of, wait_until

AWKWARD = [b'', b'two words', b'"\'\\', b'a,b,,c', b'one\ntwo\n', b'$HOME *',
           'größe 性能'.encode(), b'\xff\xfe', b'--', b'--help', b'x' * 131071]


def test_arguments_environment_and_directory(tmp_path):
    directory = tmp_path / os.fsdecode(b"a,b c'\n\xc3\xa9\xff")
    directory.mkdir()
    script = '''printf "%s\\0" "$@"; pwd >where; env >variables
                nproc >cpus; cat /proc/meminfo >memory
                cat /proc/cmdline >cmdline; exit 42'''
    result = perfvm(
        'run', '--env', 'SET=a=b, c', '--env', 'PASSED', '--env', 'ABSENT',
        '--smp', '2', '--memory', '512M', '--append', 'marker=a,b',
        '--', 'sh', '-c', script, 'sh', *AWKWARD, cwd=directory, text=False,
        env={**os.environ, 'PASSED': 'on', 'PRIVATE': 'secret'})
    assert (result.returncode, result.stderr) == (42, b'')
    assert result.stdout.split(b'\0')[:-1] == AWKWARD
    files = {path.name: path.read_bytes() for path in directory.iterdir()}
    assert files['where'] == bytes(directory) + b'\n'
    assert b'SET=a=b, c' in files['variables'].splitlines()
    assert b'PASSED=on' in files['variables'].splitlines()
    assert b'PRIVATE' not in files['variables']
    assert b'ABSENT' not in files['variables']
    assert files['cpus'] == b'2\n'
    assert 400_000 < int(files['memory'].split()[1]) < 524_288
    assert files['cmdline'].endswith(b' marker=a,b\n')


def test_streams_are_separate_and_binary_clean(tmp_path):
    data = random.Random(1).randbytes(5_000_000)
    result = perfvm('run', '--', 'sh', '-c',
                    'tee /tmp/copy; tail -c 1000000 /tmp/copy >&2',
                    input=data, text=False)
    assert result.returncode == 0
    assert result.stdout == data
    assert result.stderr == data[-1_000_000:]
    assert not list(tmp_path.iterdir())


def test_perf_does_not_take_files_for_pipes(tmp_path):
    (tmp_path / 'script').write_text('''perf record -e cpu-clock -a sleep 0.2
                                        perf evlist
                                        echo done >/dev/stderr''')
    with open('script') as script, open('log', 'w') as log:
        result = perfvm('shell', stdin=script, stdout=log, check=True)
    assert (tmp_path / 'log').read_text().startswith('cpu-clock\n')
    assert (tmp_path / 'perf.data').exists()
    assert result.stderr.endswith('done\n')


def test_missing_command_in_a_system_directory():
    result = perfvm('run', 'no-such-command', '--verbose', cwd='/usr')
    assert (result.returncode, result.stdout) == (127, '')
    assert result.stderr.startswith(
        'perfvm: no-such-command: command not found; --root host ')
    assert result.stderr.count('\n') == 1


def test_verbose_and_a_command_that_cannot_run():
    result = perfvm('run', '--verbose', '--', '/etc/passwd')
    assert (result.returncode, result.stdout) == (126, '')
    assert 'Linux version' in result.stderr
    assert 'perfvm: /etc/passwd: Permission denied\n' in result.stderr


def test_shell_reads_a_script_and_a_closed_pipe_ends_it(spawn):
    launcher = spawn('shell', cwd='/usr', bufsize=0)
    launcher.stdin.write(b'pwd; exec yes\n')
    assert launcher.stdout.readline() == b'/mnt/share\n'
    launcher.stdout.close()
    assert launcher.wait(TIMEOUT) == 128 + signal.SIGPIPE
    assert launcher.stderr.read() == b''


def test_lost_output_is_an_error():
    with open('/dev/full', 'w') as full:
        result = perfvm('run', 'echo', 'lost', stdout=full)
    assert result.returncode == 125
    assert 'No space left on device' in result.stderr


def test_interrupt_lets_perf_finish_its_file(spawn, tmp_path):
    launcher = spawn('run', 'perf', 'record', '-e', 'cpu-clock', '-o',
                     'perf.data', 'sh', '-c', 'echo started; exec sleep 9999',
                     start_new_session=True)
    assert launcher.stdout.readline() == b'started\n'
    # As a terminal does, which must not kill QEMU.
    os.killpg(launcher.pid, signal.SIGINT)
    _, errors = launcher.communicate(timeout=TIMEOUT)
    assert b'Captured and wrote' in errors
    data = (tmp_path / 'perf.data').read_bytes()
    # perf fills in the size of the data last of all.
    assert data[:8] == b'PERFILE2'
    assert 0 < int.from_bytes(data[48:56], 'little') < len(data)


def test_signals_pass_stalled_streams(spawn, tmp_path):
    script = '''for name in HUP QUIT TERM; do trap "touch $name" $name; done
                (trap '' HUP QUIT TERM; touch ready; exec yes) &
                until [ -e TERM ]; do sleep 1; done 2>/dev/null; exit 7'''
    with open('/dev/zero') as endless:
        # The tests themselves may run under nohup.
        launcher = spawn('run', 'sh', '-c', script, stdin=endless,
                         preexec_fn=lambda: signal.signal(signal.SIGHUP,
                                                          signal.SIG_DFL))
    wait_until((tmp_path / 'ready').exists)
    for name in 'HUP', 'QUIT', 'TERM':
        launcher.send_signal(signal.Signals[f'SIG{name}'])
        wait_until((tmp_path / name).exists)
    output, _ = launcher.communicate(timeout=TIMEOUT)
    assert (launcher.returncode, set(output)) == (7, set(b'y\n'))


@pytest.mark.parametrize('number, status', [
    (signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_nothing_is_left_by_a_signal_during_boot(spawn, tmp_path, number,
                                                 status):
    launcher = spawn('run', '--qemu-arg', '-S', 'true',
                     stdout=subprocess.DEVNULL,
                     env={**os.environ, 'TMPDIR': str(tmp_path)})
    qemu = qemu_of(launcher)
    launcher.send_signal(number)
    assert launcher.wait(TIMEOUT) == status
    wait_until(lambda: qemu not in process_table())
    assert not list(tmp_path.iterdir())
