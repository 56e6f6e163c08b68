# SPDX-License-Identifier: GPL-2.0-or-later
"""Every kind of stream on each descriptor, with large data both ways."""

import contextlib
import os
import random
import socket
import tty
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import perfvm
from harness.launcher import TIMEOUT

KINDS = 'file', 'pipe', 'socket', 'terminal', 'null'
SIZE = 1_500_000


def open_pair(kind):
    """The second end writes to the first."""
    if kind == 'socket':
        return [end.detach() for end in socket.socketpair()]
    return os.pipe()


def feed(fd, data):
    with open(fd, 'wb') as stream:
        stream.write(data)


def collect(fd):
    data = bytearray()
    # A terminal ends with an error.
    with contextlib.suppress(OSError):
        while more := os.read(fd, 1 << 16):
            data += more
    os.close(fd)
    return bytes(data)


def open_input(kind, data, pool):
    if kind == 'null':
        return os.open('/dev/null', os.O_RDONLY)
    if kind == 'file':
        Path('input').write_bytes(data)
        return os.open('input', os.O_RDONLY)
    if kind == 'terminal':
        master, slave = os.openpty()
        pool.submit(feed, os.dup(master), data + b'\4')
        # Its echo, which ends when the launcher does.
        pool.submit(collect, master)
        return slave
    reader, writer = open_pair(kind)
    pool.submit(feed, writer, data)
    return reader


def open_output(kind, name, pool):
    """The descriptor, and a function that returns what was written to it."""
    if kind == 'null':
        return os.open('/dev/null', os.O_WRONLY), lambda: None
    if kind == 'file':
        return os.open(name, os.O_WRONLY | os.O_CREAT), Path(name).read_bytes
    reader, writer = os.openpty() if kind == 'terminal' else open_pair(kind)
    if kind == 'terminal':
        tty.setraw(writer)
    return writer, pool.submit(collect, reader).result


def combinations():
    """Each kind is on each descriptor twice, and in other company."""
    rng = random.Random(1)
    rows = [KINDS[i:] + KINDS[:i] for i in range(len(KINDS))]
    rows += zip(*(rng.sample(KINDS, len(KINDS)) for _ in range(3)))
    # Two terminals would be one in the guest.
    return sorted({row[:3] for row in rows if row[:3].count('terminal') < 2} |
                  {('file', 'pipe', 'pipe'), ('pipe', 'file', 'file')})


@pytest.mark.parametrize('kinds', combinations(), ids='-'.join)
def test_large_data_passes(kinds):
    rng = random.Random(str(kinds))
    data, errors = rng.randbytes(SIZE), rng.randbytes(SIZE)
    if kinds[0] == 'terminal':
        data = data[:100_000].hex('\n', 40).encode() + b'\n'
    Path('errors').write_bytes(errors)
    with ThreadPoolExecutor() as pool:
        stdin = open_input(kinds[0], data, pool)
        stdout, output = open_output(kinds[1], 'stdout', pool)
        stderr, complaints = open_output(kinds[2], 'stderr', pool)
        try:
            # Busybox's cat splices, which holds a pipe's lock while it waits.
            result = perfvm('run', 'sh', '-c', 'cat errors >&2 & cat; wait',
                            stdin=stdin, stdout=stdout, stderr=stderr)
        finally:
            for fd in stdin, stdout, stderr:
                os.close(fd)
    assert result.returncode == 0
    assert output() in (None, b'' if kinds[0] == 'null' else data)
    assert complaints() in (None, errors)


def test_files_open_by_name_and_keep_their_order():
    Path('input').write_text('one\ntwo\nthree\nfour\n')
    script = '''read line; echo $line; echo 1 >/dev/stdout; echo 2 >&2
                echo 3 >>/dev/stderr; wc -c /dev/stdin >/dev/fd/1'''
    with open('input', 'rb', 0) as stdin, open('log', 'w') as log:
        stdin.seek(4)
        perfvm('run', '--user', '1000', 'sh', '-c', script, stdin=stdin,
               stdout=log, stderr=log, check=True)
        assert stdin.read() == b'three\nfour\n'
    assert Path('log').read_text() == 'two\n1\n2\n3\n19 /dev/stdin\n'


def test_a_file_with_no_size_is_read_whole():
    with open('/proc/version') as stdin:
        assert perfvm('run', 'cat', stdin=stdin, check=True).stdout == (
            Path('/proc/version').read_text())


def test_input_that_breaks_off_is_an_error(spawn):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        # A socket that closes with unread data resets its peer.
        theirs.send(b'unread')
        launcher = spawn('run', 'cat', stdin=theirs)
    errors = launcher.communicate(timeout=TIMEOUT)[1]
    assert launcher.returncode == 125
    assert b"cannot read the command's input: Connection reset" in errors
