# SPDX-License-Identifier: GPL-2.0-or-later
"""Directories that fill, without being root."""

import contextlib
import subprocess


@contextlib.contextmanager
def small_disks(size, *directories):
    """Yield a function that gives the words to run a command in one."""
    for directory in directories:
        directory.mkdir()
    with subprocess.Popen(
            ['unshare', '--map-root-user', '--mount', 'sh', '-ec',
             f'for disk; do mount -t tmpfs -o size={size} none "$disk"; done\n'
             'echo; exec cat', 'sh', *directories],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline(), 'cannot mount a tmpfs'
        yield lambda directory, *command: [
            'nsenter', f'--target={holder.pid}', '--user', '--mount',
            '--preserve-credentials', 'env', f'--chdir={directory}', *command]
