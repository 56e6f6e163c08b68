# SPDX-License-Identifier: GPL-2.0-or-later
"""Watch processes of the host."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .launcher import TIMEOUT


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        assert time.monotonic() < deadline, 'waited in vain'
        time.sleep(0.05)
    return result


def process_table():
    """Map each living process to its name and its parent."""
    table = {}
    for path in Path('/proc').glob('[0-9]*/stat'):
        try:
            name, _, rest = path.read_text().partition('(')[2].rpartition(')')
        except OSError:
            continue
        state, parent = rest.split()[:2]
        if state != 'Z':
            table[int(path.parent.name)] = name, int(parent)
    return table


def qemu_of(launcher):
    """Wait for a launcher's QEMU to start, and return its process id."""
    return wait_until(lambda: [
        pid for pid, (name, parent) in process_table().items()
        if parent == launcher.pid and name.startswith('qemu')])[0]


# A child's peak starts at the size of the process that forked it, and survives
# exec. So it must not be forked by pytest, which grows far larger.
MEASURE = '''
import os, sys
pid = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ)
_, status, usage = os.wait4(pid, 0)
os.write(int(sys.argv[1]), b'%d %d' % (status, usage.ru_maxrss))
'''


def megabytes_of(*command, check=True, **keywords):
    """Run it, and return the peak of its largest process."""
    with tempfile.TemporaryFile() as file:
        subprocess.run([sys.executable, '-Sc', MEASURE, str(file.fileno()),
                        *command], stdin=subprocess.DEVNULL, check=True,
                       pass_fds=[file.fileno()], **keywords)
        file.seek(0)
        status, kibibytes = map(int, file.read().split())
    assert not (check and status)
    return kibibytes * 1024 / 1e6
