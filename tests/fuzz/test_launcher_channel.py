# SPDX-License-Identifier: GPL-2.0-or-later
"""The launcher under ASan and UBSan, against a guest that sends nonsense."""

import os
import random
import subprocess

from harness import provision
from harness.frames import (CREDIT, DATA, END, EXIT, HINT, LAST_TYPE, REFUSE,
                            SIGNALLED, TYPES, frame, greeting, write_stand_in)
from harness.launcher import TIMEOUT

RUNS = 10
OUTPUTS, INPUTS = (1, 2, 4, 5), (0, 3)


def payload(rng):
    return rng.choice([b'', b'ack\n\0', b'\0' * 9, b'\xff' * 3, b'%n\x1b[2J',
                       rng.randbytes(rng.randrange(5000))])


def valid_frame(rng):
    return rng.choice([
        frame(DATA, rng.choice(OUTPUTS), payload(rng)),
        frame(DATA, 4, payload(rng)), frame(SIGNALLED, rng.getrandbits(32)),
        frame(CREDIT, rng.choice(INPUTS), rng.randbytes(4)),
        frame(TYPES['KILLED'], rng.getrandbits(32)),
        frame(TYPES[rng.choice(['ASK_TIME', 'INPUT_USED'])], rng.randrange(2),
              rng.randbytes(16)),
        frame(TYPES['ASK_INPUT'], 0, rng.randbytes(7) + bytes(1) +
              rng.randbytes(2) + bytes(6)),
        frame(HINT, 0, payload(rng))])


def odd_frame(rng):
    return rng.choice([
        frame(END, rng.choice(OUTPUTS)), frame(REFUSE, rng.choice(INPUTS)),
        frame(rng.randrange(LAST_TYPE + 2), rng.choice([0, 4, 5, 2**32 - 1]),
              payload(rng)), rng.randbytes(rng.randrange(30))])


def test_no_message_upsets_the_launcher(sanitized_build, seed, tmp_path):
    provision('x86_64')
    subprocess.run(['ninja', '-C', sanitized_build, 'launcher/perfvm'],
                   check=True)
    rng = random.Random(seed)
    (tmp_path / 'commands').write_bytes(b'ping\nsnapshot\n' * 1000 +
                                        rng.randbytes(20_000))
    for _ in range(RUNS):
        frames = [greeting()] * (rng.random() < 0.9) + [
            odd_frame(rng) if rng.random() < 0.02 else valid_frame(rng)
            for _ in range(80)]
        qemu = write_stand_in(tmp_path, b''.join(frames) + frame(EXIT, 7),
                              rng.randbytes(20_000), waits=False)
        with open(tmp_path / 'commands') as commands:
            result = subprocess.run(
                [sanitized_build / 'launcher/perfvm', 'run', '--control',
                 'fd:0,1', '--fail-on-warning', 'true'], cwd=tmp_path,
                stdin=commands, capture_output=True, timeout=TIMEOUT,
                env={**os.environ, 'PERFVM_QEMU': str(qemu),
                     'ASAN_OPTIONS': 'detect_leaks=0:abort_on_error=1',
                     'UBSAN_OPTIONS': 'abort_on_error=1'})
        assert result.returncode in (0, 4, 5, 7, 123), result.stderr[-3000:]
        assert len(os.listdir(tmp_path)) == 4
