# SPDX-License-Identifier: GPL-2.0-or-later
"""Write the file that -o names. An earlier one stays until it is whole."""

import contextlib
import errno
import os
import secrets
import signal
import stat
import sys
from pathlib import Path

from provision.process import SetupError


def is_stream(path: Path) -> bool:
    """A device, a FIFO, or one of our own descriptors, as /dev/stdout is."""
    directory = os.path.realpath(path.parent)
    return (path.exists() and not path.is_file()) or (
        path.is_symlink() and
        (directory == '/dev' or directory.startswith('/proc/')))


def replace(path: Path, content: bytes) -> None:
    """The new file has no name while it is written, if it can do without."""
    partial = path.with_name(f'.perfvm-{secrets.token_hex(8)}')
    try:
        fd = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
    except OSError:
        fd = os.open(partial, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o666)
    try:
        with open(fd, 'wb') as file:
            file.write(content)
            file.flush()
            with contextlib.suppress(FileNotFoundError, PermissionError):
                os.fchmod(fd, stat.S_IMODE(path.stat().st_mode))
            os.fsync(fd)
            if not partial.exists():
                # Python follows the link only when it is given a descriptor.
                os.link(f'/proc/self/fd/{fd}', partial, src_dir_fd=fd)
        partial.rename(path)
    finally:
        partial.unlink(missing_ok=True)


def overwrite(path: Path, content: bytes) -> None:
    """For a file whose name can't be replaced: first make sure of the room."""
    with path.open('r+b') as file:
        size = path.stat().st_size
        try:
            os.posix_fallocate(file.fileno(), 0, len(content))
        except OSError:
            file.truncate(size)
            raise
        file.write(content)
        file.truncate()


def write_file(path: Path, content: bytes) -> None:
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        replace(path, content)
    except OSError as error:
        if not path.exists() or error.errno not in (
                errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY):
            raise
        overwrite(path, content)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def write_output(name: str, text: str) -> None:
    """- is standard output."""
    if not name:
        raise SetupError("-o takes the name of a file, or -, not ''")
    try:
        if name == '-':
            with open(sys.stdout.fileno(), 'wb', closefd=False) as stream:
                sys.stdout.flush()
                stream.write(text.encode(errors='backslashreplace'))
        elif is_stream(Path(name)):
            with open(name, 'ab') as stream:
                stream.write(text.encode())
        else:
            write_file(Path(os.path.realpath(name)), text.encode())
    except OSError as error:
        raise SetupError(
            f'cannot write {"standard output" if name == "-" else name}: '
            f'{error.strerror}') from error
