# SPDX-License-Identifier: GPL-2.0-or-later
"""The guest's side of the channel, from a program that stands in for QEMU."""

import re
import struct

from .launcher import CHECKOUT

TYPES = {name: number for number, name in enumerate(re.findall(
    r'^    FRAME_(\w+)', (CHECKOUT / 'protocol/frame.h').read_text(),
    re.M), start=1)}
HELLO, SIGNALLED, EXIT, FAILURE, HINT, START, DATA, END, CREDIT, REFUSE = map(
    TYPES.get, 'HELLO SIGNALLED EXIT FAILURE HINT START DATA END CREDIT '
    'REFUSE'.split())
LAST_TYPE = REFUSE

STAND_IN = '''#!/usr/bin/python3
import os, select, threading
os.set_blocking(5, True)
# The launcher greets the monitor, and next speaks to have it quit.
os.read(5, 4096)
def send(fd, name):
    os.set_blocking(fd, True)
    os.write(fd, open(name, 'rb').read())
send(4, 'console')
# The launcher stops reading at the first frame that is invalid.
sender = threading.Thread(target=send, args=(3, 'frames'), daemon=True)
sender.start()
while sender.is_alive() and not select.select([5], [], [], 0.01)[0]:
    pass
'''


def frame(kind, value=0, payload=b''):
    return struct.pack('<III', kind, value, len(payload)) + payload


def greeting():
    """After this, the launcher takes the command for running."""
    return frame(HELLO) + frame(TYPES['ASK_TIME'], 1, bytes(16))


def write_stand_in(directory, frames, console, waits=True):
    """It sends both, and then may wait to be told to quit."""
    (directory / 'frames').write_bytes(frames)
    (directory / 'console').write_bytes(console)
    qemu = directory / 'qemu'
    qemu.write_text(STAND_IN + 'select.select([5], [], [])\n' * waits)
    qemu.chmod(0o755)
    return qemu
