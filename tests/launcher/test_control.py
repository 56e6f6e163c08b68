# SPDX-License-Identifier: GPL-2.0-or-later
"""--control and perfvm ctl: telling the guest's perf when to count."""

import json
import os
import re
import select
import socket
import subprocess

import pytest

from harness import ARCHES, compile_program, perfvm
from harness.launcher import TIMEOUT
from harness.perf import FREESTANDING, symbol_addresses
from harness.processes import wait_until

ACK = b'ack\n\0'
BARRIER = 4 << 20
STAT = 'perf', 'stat', '-x;', '-e', 'instructions:u', '--delay=-1'


def build_phases(arch, laps):
    compile_program(arch, 'phases.S', 'phases', *FREESTANDING, f'-DN={laps}',
                    f'-DBARRIER={BARRIER}')
    return './phases'


def second_phase(laps):
    return 2 + 3 * 2 * laps + 9


def next_barrier(launcher, first=False):
    """Let the program go on, and wait until it has ended another phase."""
    size = 1 if first else BARRIER
    assert len(launcher.stdout.read(size)) == size


def count_at_the_end(launcher):
    launcher.stdout.read()
    errors = launcher.stderr.read().decode()
    assert launcher.wait(TIMEOUT) == 0, errors
    return int(re.search(r'^(\d+);', errors, re.M)[1])


class Pipes:
    def __init__(self, spawn, *arguments):
        (theirs_in, self.commands), (self.acks, theirs_out) = (os.pipe(),
                                                               os.pipe())
        self.launcher = spawn('run', f'--control=fd:{theirs_in},{theirs_out}',
                              *arguments, pass_fds=(theirs_in, theirs_out))
        os.close(theirs_in)
        os.close(theirs_out)

    def send(self, data):
        os.write(self.commands, data)

    def receive(self, size):
        data = b''
        while len(data) < size:
            assert select.select([self.acks], [], [], TIMEOUT)[0]
            more = os.read(self.acks, size - len(data))
            if not more:
                break
            data += more
        return data

    def ask(self, command):
        self.send(command + b'\n')
        assert self.receive(len(ACK)) == ACK


@pytest.fixture
def name(request):
    return f'test-{os.getpid()}-{request.node.originalname[5:40]}'


@pytest.mark.parametrize('arch', ARCHES)
def test_only_the_second_phase_is_counted(spawn, arch):
    laps = 1_000_003
    pipes = Pipes(spawn, '--arch', arch, '--', *STAT, build_phases(arch, laps))
    next_barrier(pipes.launcher, first=True)
    pipes.ask(b'enable')
    next_barrier(pipes.launcher)
    pipes.ask(b'disable')
    assert count_at_the_end(pipes.launcher) == second_phase(laps)
    assert pipes.receive(1) == b''


def test_fifos_drive_a_recording(spawn, tmp_path):
    laps, period = 100_000, 1009
    for fifo in 'c:1', 'a,2':
        os.mkfifo(fifo)
    launcher = spawn('run', '--control', 'fifo:c:1,a,2', 'perf', 'record',
                     '-NBq', '--no-bpf-event', '-o', 'perf.data', '-D', '-1',
                     '--per-thread', '-e', 'instructions:u', '-c', str(period),
                     build_phases('x86_64', laps))

    def ask(command):
        (tmp_path / 'c:1').write_text(f'{command}\n')
        assert acks.read(len(ACK)) == ACK

    with open('a,2', 'rb') as acks:
        next_barrier(launcher, first=True)
        ask('enable instructions:u')
        next_barrier(launcher)
        for command in 'disable instructions:u', 'evlist', 'ping', 'stop':
            ask(command)
    launcher.stdout.read()
    assert b'instructions:u\n' in launcher.stderr.read()
    symbols = symbol_addresses('phases')
    samples = perfvm('run', 'perf', 'script', '-i', 'perf.data', '-F', 'ip',
                     check=True).stdout.split()
    assert len(samples) == second_phase(laps) // period
    assert all(symbols['second'] <= int(address, 16) < symbols['third']
               for address in samples)


def test_a_snapshot_holds_the_trace_so_far(spawn):
    laps = 300
    pipes = Pipes(spawn, '--arch', 'aarch64', '--', 'perf', 'record', '-NBq',
                  '--no-bpf-event', '-o', 'perf.data', '--per-thread', '-S',
                  '-m,128K', '-e', 'cs_etm//u', build_phases('aarch64', laps))
    next_barrier(pipes.launcher, first=True)
    next_barrier(pipes.launcher)
    pipes.ask(b'snapshot')
    pipes.launcher.communicate(timeout=TIMEOUT)
    symbols = symbol_addresses('phases')
    trace = [int(address, 16) for address in perfvm(
        'run', '--arch', 'aarch64', 'perf', 'script', '-i', 'perf.data',
        '--itrace=i1i', '-F', 'ip', check=True).stdout.split()]
    assert [trace.count(symbols[phase] + 8)
            for phase in ('first', 'second', 'third')] == [laps, 2 * laps, 0]


def test_awkward_lines_and_a_dead_perf_hang_nobody(spawn):
    script = '''read; echo started
                perf stat -e cycles --control=$PERFVM_CONTROL -- sh -c \\
                    'read line; kill -9 $PPID'; echo dead; read; exit 3'''
    pipes = Pipes(spawn, 'bash', '-c', script)
    launcher = pipes.launcher

    def go_on():
        launcher.stdin.write(b'\n')
        launcher.stdin.flush()
        return launcher.stdout.readline()

    # No perf is there yet, so nobody may answer.
    pipes.send(b'ping\n')
    assert not select.select([pipes.acks], [], [], 3)[0]
    assert go_on() == b'started\n'
    assert pipes.receive(len(ACK)) == ACK
    pipes.send(b'pi')
    assert not select.select([pipes.acks], [], [], 1)[0]
    pipes.ask(b'ng')
    pipes.ask(b'\n\0unknown\n' + b'x' * 100_000 + b'\nping')
    pipes.send(b'ping\n' * 5000)
    assert pipes.receive(5000 * len(ACK)) == 5000 * ACK
    os.close(pipes.acks)
    pipes.send(b'ping\n')
    assert go_on() == b'dead\n'
    pipes.send(b'ping\n' * 10_000 + b'no end')
    os.close(pipes.commands)
    _, errors = launcher.communicate(b'\n', TIMEOUT)
    assert launcher.returncode == 3
    assert b'a line was cut to 4095 bytes' in errors


@pytest.mark.parametrize('directory', ['/tmp', '.'])
def test_a_program_drives_perf_itself(directory):
    compile_program('x86_64', 'self-control.c', 'program', '-O1')
    script = '''mkfifo $PERF_CTL_FIFO $PERF_ACK_FIFO
        for laps in 1000000 3000000; do
            perf stat -x, -e instructions:u -D -1 \\
                --control fifo:$PERF_CTL_FIFO,$PERF_ACK_FIFO ./program $laps
        done'''
    errors = perfvm('run', '--env', f'PERF_CTL_FIFO={directory}/ctl', '--env',
                    f'PERF_ACK_FIFO={directory}/ack', 'sh', '-c', script,
                    check=True).stderr
    few, many = map(int, re.findall(r'^(\d+),', errors, re.M))
    per_lap = round((many - few) / 2_000_000)
    assert per_lap and 0 < few - per_lap * 1_000_000 < 5000


def user_instructions(totals):
    return sum(level['instructions'] for cpu in totals['cpus']
               for level in cpu['totals'] if level['level'] == 'user')


def test_ctl_by_name(spawn, name):
    def ctl(*words):
        return perfvm('ctl', name, *words, check=True).stdout

    laps = 10_000_003
    launcher = spawn('run', '--name', name, '--', *STAT,
                     build_phases('x86_64', laps))
    next_barrier(launcher, first=True)
    assert name in perfvm('ctl', check=True).stdout.split()
    assert 'another run has it' in perfvm('shell', '--name', name).stderr
    assert re.search(r'^0 +user +[\d,]+', ctl('totals'), re.M)
    assert ctl('enable') == ''
    next_barrier(launcher)
    ctl('disable')
    for words, cause in [('dance', 'does not acknowledge'),
                         ('fault skid=x', 'skid takes a number'),
                         ('fault counters=2', "can't change"),
                         ('fault imc-stall=on', 'needs --arch ppc64le')]:
        refused = perfvm('ctl', name, *words.split())
        assert refused.returncode and cause in refused.stderr

    # Nothing in the guest counts the third phase.
    follower = spawn('ctl', name, 'totals', '--json', '--interval', '0.1')
    before = user_instructions(json.loads(follower.stdout.readline()))
    next_barrier(launcher)
    after = user_instructions(json.loads(ctl('totals', '--json')))
    assert 0 < after - before - 3 * 4 * laps < laps
    assert count_at_the_end(launcher) == second_phase(laps)
    follower.communicate(timeout=TIMEOUT)
    assert follower.returncode == 0
    gone = perfvm('ctl', name, 'ping')
    assert gone.returncode == 125 and 'no run named' in gone.stderr


def test_a_line_with_no_answer_shifts_no_later_one(spawn, name):
    """perf stat doesn't answer a snapshot, and a script hides which it is."""
    launcher = spawn('run', '--name', name, 'sh', '-c',
                     'perf stat -e cycles --control=$PERFVM_CONTROL cat')
    wait_until(lambda: name in perfvm('ctl').stdout.split())
    assert [perfvm('ctl', name, line).returncode for line in (
        'snapshot', 'ping', 'snapshot', 'snapshot', 'disable')] == [
            1, 0, 1, 1, 0]
    launcher.communicate(timeout=TIMEOUT)


def test_options_of_perf_itself_hide_no_subcommand(spawn):
    pipes = Pipes(spawn, 'perf', '--debug', 'verbose=0', *STAT[1:], 'cat')
    pipes.ask(b'enable')
    pipes.launcher.communicate(timeout=TIMEOUT)


def test_a_name_leaves_perf_stat_its_times(spawn, name):
    launcher = spawn('run', '--name', name, 'perf', 'stat', '-e', 'cycles',
                     'cat')
    wait_until(lambda: name in perfvm('ctl').stdout.split())
    assert '--delay=-1' in perfvm('ctl', name, 'disable').stderr
    errors = launcher.communicate(timeout=TIMEOUT)[1].decode()
    assert sum(map(float, re.findall(r'(\S+) seconds (?:user|sys)', errors)))


ASK_FOR_TOTALS = '''
import socket, sys
run = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
run.connect('\\0' + sys.argv[1])
try:
    run.send(b'totals')
    print(len(run.recv(65536)))
except ConnectionError:
    print(0)
'''


def test_only_its_user_reaches_a_run(spawn, name):
    launcher = spawn('run', '--name', name, 'cat')
    wait_until(lambda: name in perfvm('ctl').stdout.split())

    def bytes_of_totals(*prefix):
        return int(subprocess.run(
            [*prefix, '/usr/bin/python3', '-c', ASK_FOR_TOTALS,
             f'perfvm/{os.geteuid()}/{name}'], cwd='/', check=True,
            capture_output=True, timeout=TIMEOUT).stdout)

    assert bytes_of_totals() > 0
    assert bytes_of_totals(*['sudo'] * bool(os.geteuid()), 'setpriv',
                           '--reuid=65534') == 0
    late = perfvm('ctl', name, 'ping', '--timeout', '0.5')
    assert late.returncode == 125 and 'no answer' in late.stderr
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as silent:
        silent.connect(f'\0perfvm/{os.geteuid()}/{name}')
        assert launcher.communicate(b'on', TIMEOUT)[0] == b'on'
