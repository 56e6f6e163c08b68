# SPDX-License-Identifier: GPL-2.0-or-later
"""Release archives, and a root that holds nothing else."""

import os
import subprocess

import pytest

from .launcher import CHECKOUT, TIMEOUT

NOBODY = 65534
PLACE = '/opt/per fvm,é'

# The arguments are a directory for the root, the unpacked archive, its place
# in that root, the current directory, and the command. Results name a source
# under the current directory by a relative path, so no checkout may seem to
# lie there.
ENTER = '''
mount -t tmpfs -o mode=755 none "$0" && cd "$0"
mkdir -p proc dev tmp shared-by-test ".$2"
mount -t proc none proc
mount -t tmpfs none tmp
touch dev/null && mount --bind /dev/null dev/null
mount --bind -o ro "$1" ".$2"
mount --bind "$3" shared-by-test
mount -o remount,ro "$0"
shift 3
exec env -i /usr/bin/unshare --root=. --wd=/shared-by-test \\
    --setgid="$IDENTITY" --setuid="$IDENTITY" "$@"
'''


def build_archive(arch, directory, level=1):
    path = directory / f'{arch}.tar.zst'
    subprocess.run([CHECKOUT / 'scripts/build-release', '--arch', arch,
                    f'--level={level}', '-o', path], check=True)
    return path


def unpack(archive, directory):
    subprocess.run(['tar', '-xf', archive, '-C', directory], check=True)
    return directory / 'perfvm'


def in_empty_root(top, work, *arguments, place=PLACE, user=NOBODY):
    """It has no network either, and only /tmp and `work` can be written."""
    isolate = ['unshare', '--mount', '--net', '--ipc']
    if subprocess.run([*isolate, 'true']).returncode:
        pytest.skip('only a privileged root can make an empty root')
    work.chmod(0o777)
    return subprocess.run(
        [*isolate, 'sh', '-ec', ENTER, work.parent / 'root', top, place, work,
         f'{place}/perfvm', *arguments], stdin=subprocess.DEVNULL, text=True,
        capture_output=True, timeout=TIMEOUT,
        env={'PATH': os.defpath, 'IDENTITY': str(user)})
