# SPDX-License-Identifier: GPL-2.0-or-later
"""A share acts as the host's own disk does, on every kind of machine."""

import collections
import contextlib
import errno
import fcntl
import os
import platform
import random
import select
import subprocess

import pytest

from harness import ARCHES, PERFVM, Guest, compile_program
from harness.launcher import TIMEOUT
from harness.small_disks import small_disks

CALLS = 4000
NAMES = 'a', 'b', 'c', 'd', 'd/a', 'd/b', 'e', 'e/a'
PUNCH_HOLE, KEEP_SIZE = 2, 1

on_each_machine = pytest.mark.parametrize('arch, mode', [
    (arch, mode) for arch in ARCHES for mode in ('off', 'on')])


def launcher(arch, mode, *command):
    return [PERFVM, 'run', '--arch', arch, f'--repeatable={mode}', '--kernel',
            Guest.default_kernel.format(arch=arch), '--', *command]


@contextlib.contextmanager
def running(command, **keywords):
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True, bufsize=1,
                          stdout=subprocess.PIPE, **keywords) as process:
        try:
            yield process
        finally:
            process.kill()


def random_call(rng):
    """A line for tests/guest/file-script.c."""
    def size():
        return rng.randrange(1, rng.choice([10, 5000, 150_000]))

    def lock():
        return rng.randrange(8), rng.randrange(4), rng.choice(
            [fcntl.F_RDLCK, fcntl.F_WRLCK, fcntl.F_UNLCK])

    on_slot = [
        *4 * [('open', rng.choice([0, 1, 2, 2, 2]),
               rng.choice([0, 1, 1, 1, 3, 5, 9, 9, 17]), 0)],
        *6 * [('write', size(), size(), rng.randrange(256))],
        *6 * [('read', size() - 1, size(), 0)],
        ('tmpfile', 0, 0, 0), ('linkat', 0, 0, 0), ('close', 0, 0, 0),
        ('ftruncate', size(), 0, 0), ('fstat', 0, 0, 0), ('fstat', 0, 0, 0),
        ('fallocate', size(), size(),
         rng.choice([0, KEEP_SIZE, PUNCH_HOLE | KEEP_SIZE])),
        ('flock', 0, 0, rng.choice([fcntl.LOCK_SH, fcntl.LOCK_EX,
                                    fcntl.LOCK_UN])),
        ('setlk', *lock()), ('ofdlk', *lock()), ('getlk', *lock())]
    on_name = [
        *3 * [('stat', 0, 0, rng.randrange(2))], *3 * [('unlink', 0, 0, 0)],
        ('truncate', size(), 0, 0), ('link', 0, 0, 0), ('link', 0, 0, 0),
        ('symlink', 0, 0, 0), ('readlink', 0, 0, 0), ('list', 0, 0, 0),
        ('rename', 0, 0, rng.randrange(3)), ('rename', 0, 0, 0),
        ('mkdir', 0, 0, 0), ('rmdir', 0, 0, 0),
        ('chmod', 0, 0, 0o700 | rng.randrange(0o100)),
        ('utimens', rng.randrange(10**6), rng.randrange(10**9), 0)]
    call = rng.choice(on_slot + on_name)
    slot = rng.randrange(4) if call in on_slot else -1
    return ' '.join(map(str, [call[0], slot, rng.choice(NAMES),
                              rng.choice(NAMES), *call[1:]]))


def ask(process, line):
    print(line, file=process.stdin)
    return process.stdout.readline()


@on_each_machine
def test_random_calls_of_two_writers_end_as_on_the_host(arch, mode, tmp_path):
    """On one disk both are the host's. On the other, one is a guest."""
    programs, local, shared = (tmp_path / name for name in 'pls')
    programs.mkdir()
    native, guest = (
        compile_program(target, 'file-script.c', programs / name, '-static')
        for target, name in ((platform.machine(), 'host'), (arch, 'guest')))
    in_guest = launcher(arch, mode, guest)
    in_guest.insert(2, f'--share={programs}:ro')
    rng = random.Random(f'{arch} {mode}')
    seen, history = collections.Counter(), []
    with contextlib.ExitStack() as stack:
        inside = stack.enter_context(small_disks('128k', local, shared))
        pairs = [[stack.enter_context(running(inside(*words))) for words in (
            (local, native), (shared, *other))]
            for other in ([native], in_guest)]
        # Chance seldom has both lock one file, so they start that way.
        clash = [(writer, line) for writer in range(2) for line in (
            'open 0 a a 2 1 0', f'flock 0 a a 0 0 {fcntl.LOCK_EX}')]
        for writer, line in *clash, *((rng.randrange(2), random_call(rng))
                                      for _ in range(CALLS)):
            expected, got = (ask(process, line) for process in pairs[writer])
            history.append(f'{writer}: {line} = {expected}')
            assert got == expected, ''.join(history[-40:])
            seen[writer, expected.strip()] += 1
    assert seen[1, '-1 No space left on device'] > 3
    assert seen[1, '-1 Resource temporarily unavailable'] > 0


@on_each_machine
def test_locks_and_their_waits(arch, mode, tmp_path):
    compile_program(arch, 'lock-waits.c', tmp_path / 'waits', '-static')
    with running(launcher(arch, mode, './waits'), cwd=tmp_path) as guest:
        assert [guest.stdout.readline() for _ in range(3)] == [
            'killed: -9\n', 'deadlock: Resource deadlock avoided\n',
            'alarm: Interrupted system call\n']
        with open(tmp_path / 'lock') as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            assert ask(guest, '') == f'tried: {os.strerror(errno.EAGAIN)}\n'
            assert guest.stdout.readline() == 'running\n'
            assert not select.select([guest.stdout], [], [], 0.2)[0]
        assert guest.stdout.readline() == 'granted\n'
        assert guest.wait(TIMEOUT) == 0


@pytest.mark.parametrize('arch', ARCHES)
def test_appends_of_two_runs_and_the_host_are_whole(arch, tmp_path):
    """Most of these lines cross the end of a page."""
    lines = {name: f'{name * 2999}\n' for name in 'abh'}
    script = '''exec 3>>log; printf '%s\\n' $0 >/tmp/line; echo; read line
                for n in $(seq 100); do dd if=/tmp/line bs=4k >&3; done'''
    with contextlib.ExitStack() as stack:
        guests = [stack.enter_context(running(
            launcher(arch, mode, 'sh', '-c', script, lines[name][:-1]),
            cwd=tmp_path, stderr=subprocess.DEVNULL))
            for name, mode in zip('ab', ('off', 'on'))]
        for guest in guests:
            guest.stdout.readline()
        for guest in guests:
            print(file=guest.stdin)
        log = stack.enter_context(open(tmp_path / 'log', 'ab', buffering=0))
        ours = 0
        while any(guest.poll() is None for guest in guests):
            ours += bool(log.write(lines['h'].encode()))
            select.select([], [], [], 0.0005)
        assert [guest.returncode for guest in guests] == [0, 0]
    with open(tmp_path / 'log') as log:
        assert collections.Counter(log) == {
            lines['a']: 100, lines['b']: 100, lines['h']: ours}
    os.unlink(tmp_path / 'log')
