# SPDX-License-Identifier: GPL-2.0-or-later
"""A warm run resumes the guest that an earlier run booted."""

import os
import secrets
import shlex
import shutil
import time
from pathlib import Path

import pytest

from harness import ARCHES, perfvm
from harness.launcher import TIMEOUT
from provision import cache

# The times in the log tell one boot from another.
PROBE = '''dmesg | head -n 150 | md5sum; head -c 16 /dev/urandom | md5sum
           sleep 0.1; date +%s; ls'''


def probe(*options, **keywords):
    result = perfvm('run', *options, 'sh', '-c', PROBE, check=True, **keywords)
    assert result.stderr == ''
    return result.stdout.splitlines()


@pytest.fixture
def fresh():
    """Options that no earlier run has had."""
    return '--append', f'test.{secrets.token_hex(8)}=1'


@pytest.mark.parametrize('arch', ARCHES)
def test_a_resumed_guest_has_a_present_of_its_own(arch, fresh, tmp_path):
    boot, entropy, _ = probe('--arch', arch, *fresh)
    (tmp_path / 'elsewhere').mkdir()
    (tmp_path / 'elsewhere/file').touch()
    start = int(time.time())
    again = probe('--arch', arch, *fresh, cwd='elsewhere')
    assert again[0] == boot and again[1] != entropy
    assert int(again[2]) >= start and again[3:] == ['file']


def test_a_changed_kernel_or_a_flag_means_a_boot(tmp_path):
    words = shlex.split(perfvm('shell', '--dry-run', check=True).stdout)
    kernel = shutil.copy(words[words.index('-kernel') + 1], 'kernel')
    boots = [probe('--kernel', kernel)[0] for _ in range(2)]
    boots.append(probe('--kernel', kernel, '--no-snapshot')[0])
    # Even with the size and the time that it had.
    before = os.stat(kernel)
    Path(kernel).write_bytes(Path(kernel).read_bytes())
    os.utime(kernel, ns=(before.st_atime_ns, before.st_mtime_ns))
    boots.append(probe('--kernel', kernel)[0])
    assert boots[0] == boots[1] and len(set(boots)) == 3


def cut(path):
    os.truncate(path, 4096)


def overwrite_memory(path):
    """QEMU loads that without complaint."""
    with open(path, 'r+b') as file:
        file.seek(os.lseek(file.fileno(), 32 << 20, os.SEEK_DATA))
        file.write(b'\xcc' * (8 << 20))


@pytest.mark.parametrize('damage', [cut, overwrite_memory])
def test_a_damaged_snapshot_is_dropped(spawn, fresh, damage):
    launcher = spawn('run', *fresh, 'sh', '-c', 'echo up; cat')
    assert launcher.stdout.readline() == b'up\n'
    opened = {fd.stat().st_ino for fd in
              Path(f'/proc/{launcher.pid}/fd').iterdir() if fd.is_file()}
    snapshot, = (entry.path for entry in os.scandir(cache.root() / 'snapshots')
                 if entry.inode() in opened)
    launcher.communicate(timeout=TIMEOUT)
    damage(snapshot)
    result = perfvm('run', *fresh, 'cat', input='kept', check=True)
    assert result.stdout == 'kept'
    assert 'the snapshot could not be loaded' in result.stderr
    assert not os.path.exists(snapshot)
