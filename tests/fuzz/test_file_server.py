# SPDX-License-Identifier: GPL-2.0-or-later
"""Random requests against the virtio-fs server, under ASan and UBSan.

The test is the guest's driver, through QEMU's qtest protocol.
"""

import base64
import contextlib
import os
import random
import stat
import struct
import subprocess

import pytest

from harness.bare_metal import qemu_arguments, repeatable
from harness.launcher import TIMEOUT
from harness.processes import wait_until
from provision import sanitized
from provision.architectures import ARCHITECTURES

REQUESTS = 8000
SECRET = b'what lies outside the share'

# Where we put the device's registers, its queue and the buffers.
COMMON, NOTIFY = 0xe0000000, 0xe0003004
DESCRIPTORS, AVAILABLE, USED = 0x100000, 0x110000, 0x120000
BUFFERS, BUFFER_SIZE, QUEUE_SIZE = 0x1000000, 0x4000, 1024
NEXT, WRITABLE = 1, 2

LOOKUP, FORGET, SYMLINK, OPEN, INIT, OPENDIR, CREATE, TMPFILE = (
    1, 2, 6, 14, 26, 27, 35, 51)
GIVES_NODE = LOOKUP, SYMLINK, 8, 9, 13, CREATE, TMPFILE

# Arguments by opcode, as letters: a handle, a node, a name, a mode, flags for
# open(), a lock, data, and numbers of 64 and 32 bits.
SHAPES = {
    LOOKUP: 's', FORGET: 'Q', 3: 'IIh', 4: 'vIhQQQQQQIIImIIII', 5: '',
    SYMLINK: 'ss', 8: 'mIIIs', 9: 'mIs', 10: 's', 11: 's', 12: 'nss', 13: 'ns',
    OPEN: 'fI', 15: 'hQIIQII', 16: 'hQIIQfId', 17: '', 18: 'hIIQ', 20: 'hII',
    21: 'IIsd', 22: 'IIs', 23: 'II', 24: 's', 25: 'hIIo', OPENDIR: 'fI',
    28: 'hQIIQII', 29: 'hIIQ', 30: 'hII', 31: 'hol', 32: 'hol', 33: 'hol',
    CREATE: 'fmIIs', 36: 'Q', 43: 'hQQII', 45: 'nIIss', 50: 'Q',
    TMPFILE: 'fmIIs'}
NAMES = [b'a', b'b', b'c', b'file', b'directory', b'guarded', b'precious',
         b'above', b'up', b'out', b'secret', b'fifo', b'setuid', b'user.a',
         b'security.capability', b'..', b'.', b'', b'../secret', b'up/secret',
         b'/', b'x' * 300]


class Driver:
    def __init__(self, process):
        self.process = process
        for register, value in (0x20, COMMON), (0x24, 0), (0x04, 6):
            self.command(f'outl 0xcf8 {0x80002000 | register}')
            self.command(f'outl 0xcfc {value}')

    def command(self, line):
        print(line, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline().split()
        assert answer[:1] == ['OK'], f'QEMU has failed after {line[:200]}'
        return answer[-1]

    def write(self, address, data):
        self.command(f'b64write {address} {len(data)} '
                     f'{base64.b64encode(data).decode()}')

    def read(self, address, size):
        return base64.b64decode(self.command(f'b64read {address} {size}'))

    def reset(self):
        self.submitted = 0
        self.command(f'writeb {COMMON + 20} 0')
        self.write(AVAILABLE, bytes(4))
        for width, offset, value in [
                ('b', 20, 3), ('l', 8, 1), ('l', 12, 1), ('b', 20, 11),
                ('w', 22, 1), ('l', 32, DESCRIPTORS), ('l', 40, AVAILABLE),
                ('l', 48, USED), ('w', 28, 1), ('b', 20, 15)]:
            self.command(f'write{width} {COMMON + offset} {value}')

    def submit(self, request, room, cut):
        """Return the answer's error and body, which are 1 if it is to come."""
        slot = self.submitted % (QUEUE_SIZE // 4)
        source = BUFFERS + 2 * slot * BUFFER_SIZE
        target = source + BUFFER_SIZE
        parts = [part for part in [
            (source, cut, 0), (source + cut, len(request) - cut, 0),
            (target, room, WRITABLE)] if part[1]]
        self.write(source, request)
        self.write(target, struct.pack('<Ii', 0, 1))
        self.write(DESCRIPTORS + 64 * slot, b''.join(
            struct.pack('<QIHH', address, size,
                        flags | NEXT * (n + 1 < len(parts)), 4 * slot + n + 1)
            for n, (address, size, flags) in enumerate(parts)))
        self.write(AVAILABLE + 4 + 2 * (self.submitted % QUEUE_SIZE),
                   struct.pack('<H', 4 * slot))
        self.submitted += 1
        self.command(f'writew {AVAILABLE + 2} {self.submitted % 65536}')
        self.command(f'writew {NOTIFY} 1')
        length, error = struct.unpack('<Ii', self.read(target, 8))
        assert length <= room
        return error, self.read(target, length)[16:] if length else b''


class Fuzzer:
    def __init__(self, driver, rng):
        self.driver, self.rng = driver, rng
        self.successes = set()

    def mount(self):
        self.driver.reset()
        self.nodes, self.handles = [1], [1]
        self.ask(INIT, 0, struct.pack('<IIII', 7, 40, 1 << 17, 2**32 - 1), 200)

    def number(self, bits):
        rng = self.rng
        return rng.choice([0, 0, 0, 1, 2, 3, 100, rng.getrandbits(12), 2**63,
                           2**63 - 1, -1, rng.getrandbits(bits)]) % 2**bits

    def recent(self, known):
        return (self.number(64) if self.rng.random() < 0.03 else
                self.rng.choice([known[0], *known[-6:]]))

    def argument(self, letter):
        rng = self.rng
        if letter == 's':
            return rng.choice(NAMES) + b'\0'
        if letter == 'd':
            return rng.randbytes(rng.choice([0, 100, 4096]))
        if letter == 'l':
            return struct.pack('<QQIIII', rng.choice([0, 0, 5, 2**63]),
                               rng.choice([4, 9, 2**63 - 1]), rng.randrange(4),
                               1, rng.randrange(2), 0)
        value = {
            'h': self.recent(self.handles), 'n': self.recent(self.nodes),
            'o': rng.randrange(3), 'Q': self.number(64), 'I': self.number(32),
            'v': 1 << rng.randrange(12) | 1 << rng.randrange(12),
            'm': rng.randrange(16) << 12 | rng.getrandbits(12) | 0o700,
            'f': rng.choice([0, 1, 2, 2, 0o1002, 0o2001, 0o1000,
                             self.number(32)])}[letter]
        return struct.pack('<Q' if letter in 'hnoQ' else '<I', value)

    def ask(self, opcode, node, body, room, length=None, keep=None):
        request = struct.pack(
            '<IIQQIIII', 40 + len(body) if length is None else length, opcode,
            self.rng.randrange(4), node, self.number(32), 0, 1, 0) + body
        request = request[:keep]
        return self.driver.submit(request, room,
                                  self.rng.randrange(len(request)))

    def step(self):
        rng = self.rng
        opcode = rng.choice([*SHAPES, *8 * [LOOKUP], *3 * [OPEN, 32, 33]])
        body = b''.join(map(self.argument, SHAPES[opcode]))
        damage = rng.choice([
            *30 * [{}], {'length': self.number(32)},
            {'keep': rng.randrange(1, 41 + len(body))}])
        if rng.random() < 0.005:
            opcode = rng.choice([rng.randrange(60), self.number(32)])
        error, answer = self.ask(
            opcode, self.recent(self.nodes), body,
            rng.choice([*20 * [BUFFER_SIZE], 0, 8, 16, 40]), **damage)
        assert SECRET not in answer
        if not error:
            self.successes.add(opcode)
        if not error and opcode in GIVES_NODE:
            self.nodes.append(int.from_bytes(answer[:8], 'little') or 1)
        if not error and opcode in (OPEN, OPENDIR, CREATE, TMPFILE):
            self.handles.append(int.from_bytes(answer[-16:-8], 'little'))


def set_up():
    sanitized.emulator(ARCHITECTURES['x86_64'])


def lay_out(top):
    share = top / 'share'
    (share / 'above/guarded').mkdir(parents=True)
    (share / 'directory').mkdir()
    (top / 'secret').write_bytes(SECRET)
    for name in 'file', 'setuid', 'above/guarded/precious':
        (share / name).write_text(name)
    (share / 'setuid').chmod(0o4755)
    (share / 'up').symlink_to('..')
    (share / 'out').symlink_to(top / 'secret')
    os.mkfifo(share / 'fifo')
    return share


def state_of(*paths):
    return [(status.st_ino, status.st_mode, status.st_uid, status.st_size,
             status.st_ctime_ns) for status in map(os.lstat, paths)]


@contextlib.contextmanager
def serving(share, properties, options, log):
    """The limit keeps a request for room from filling the host's disk."""
    with subprocess.Popen(
            ['prlimit', '--fsize=10000000',
             sanitized.emulator(ARCHITECTURES['x86_64']), *qemu_arguments(
                 'x86_64', *options, '-qtest', 'stdio', '-qtest-log', 'none',
                 '-device', f'virtio-fs-pci,addr=4,tag=t,path={share},'
                 f'{properties}')],
            env={**os.environ, 'ASAN_OPTIONS': 'detect_leaks=0'}, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=log.open('w')) as process:
        try:
            yield Driver(process)
        finally:
            process.kill()
            process.wait(TIMEOUT)
            print(log.read_text())


@pytest.mark.parametrize('kind', ['writable', 'repeatable', 'immutable'])
def test_no_request_upsets_qemu_or_leaves_the_share(kind, seed, tmp_path):
    (tmp_path / 'top').mkdir()
    share = lay_out(tmp_path / 'top')
    guarded = share / 'above/guarded'
    untouchable = [share.parent, share.parent / 'secret', guarded,
                   guarded / 'precious']
    if kind == 'immutable':
        untouchable += [share, *share.iterdir()]
    before = state_of(*untouchable)
    with serving(share, 'immutable=on' if kind == 'immutable' else
                 f'protect={guarded},link-log={tmp_path}/links',
                 ('-S', *repeatable()) if kind == 'repeatable' else
                 ('-accel', 'qtest'), tmp_path / 'log') as driver:
        def open_files():
            return [path for path in (
                os.readlink(entry) for entry in os.scandir(
                    f'/proc/{driver.process.pid}/fd')) if str(share) in path]

        fuzzer = Fuzzer(driver, random.Random(f'{kind} {seed}'))
        for number in range(REQUESTS):
            if number % 500 == 0:
                fuzzer.mount()
            if number % 50 == 0 and kind != 'repeatable':
                driver.command('clock_step 3000000')
            fuzzer.step()
        driver.reset()
        wait_until(lambda: len(open_files()) == 1)
    assert state_of(*untouchable) == before
    assert len(fuzzer.successes) > (12 if kind == 'immutable' else 28)
    for directory, _, names in os.walk(share):
        for path in (os.path.join(directory, name) for name in names):
            mode = os.lstat(path).st_mode
            assert not stat.S_ISCHR(mode) and not stat.S_ISBLK(mode)
            if mode & (stat.S_ISUID | stat.S_ISGID):
                assert open(path).read() == 'setuid'
