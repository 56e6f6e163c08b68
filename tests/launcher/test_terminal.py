# SPDX-License-Identifier: GPL-2.0-or-later
"""The launcher on a terminal."""

import fcntl
import os
import select
import signal
import subprocess
import termios

import pytest

from harness.launcher import TIMEOUT
from harness.processes import qemu_of


class Terminal:
    def __init__(self):
        self.master, self.slave = os.openpty()
        termios.tcsetwinsize(self.master, (31, 97))
        self.first_mode = self.mode()
        self.unread = b''

    def mode(self):
        return termios.tcgetattr(self.slave)

    def attach(self, **keywords):
        """Keywords for Popen that make this the controlling terminal."""
        return {
            'stdin': self.slave, 'stdout': self.slave, 'stderr': self.slave,
            'start_new_session': True, 'env': {**os.environ, 'TERM': 'vt100'},
            'preexec_fn': lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            **keywords}

    def type(self, keys):
        os.write(self.master, keys)

    def expect(self, text):
        while text not in self.unread:
            assert select.select([self.master], [], [], TIMEOUT)[0], (
                self.unread)
            self.unread += os.read(self.master, 4096)
        before, _, self.unread = self.unread.partition(text)
        return before


@pytest.fixture
def terminal():
    opened = Terminal()
    yield opened
    os.close(opened.master)
    os.close(opened.slave)


def test_interactive_shell(spawn, terminal):
    launcher = spawn('shell', **terminal.attach())
    assert b'job control' not in terminal.expect(b'# ')
    assert not terminal.mode()[3] & (termios.ICANON | termios.ECHO)
    terminal.type(b'echo $TERM $(stty size) $(tty)\r')
    terminal.expect(b'vt100 31 97 /dev/pts/0\r\n')
    termios.tcsetwinsize(terminal.master, (40, 120))
    terminal.type(b'until stty size | grep 40; do :; done\r')
    terminal.expect(b'40 120\r\n')
    terminal.type(b'sh -c "echo $((6 * 7)); exec sleep 10000"\r')
    terminal.expect(b'42\r\n')
    terminal.type(b'\x03')
    terminal.expect(b'# ')
    terminal.type(b'exit $?\r')
    assert launcher.wait(TIMEOUT) == 130
    assert terminal.mode() == terminal.first_mode


@pytest.mark.parametrize('line', [b':', b"trap '' HUP"])
def test_kill_ends_a_shell(spawn, terminal, line):
    launcher = spawn('shell', **terminal.attach())
    terminal.type(line + b'; echo $((6 * 7))\r')
    terminal.expect(b'42\r\n')
    launcher.terminate()
    assert launcher.wait(TIMEOUT) == 128 + signal.SIGTERM
    assert terminal.mode() == terminal.first_mode


def test_redirected_output_is_no_terminal(spawn, terminal):
    script = '''[ -t 0 ] && [ ! -t 1 ] && [ -t 2 ] && echo ready >&2 && cat'''
    launcher = spawn('run', 'sh', '-c', script,
                     **terminal.attach(stdout=subprocess.PIPE))
    terminal.expect(b'ready\r\n')
    assert terminal.mode() == terminal.first_mode
    terminal.type(b'typed\r\x04')
    assert launcher.communicate(timeout=TIMEOUT)[0] == b'typed\n'
    assert launcher.returncode == 0


def test_ctrl_c_gets_out_of_a_hung_guest(spawn, terminal):
    launcher = spawn('run', 'sh', '-c', 'echo ready; sleep 10000',
                     **terminal.attach())
    terminal.expect(b'ready\r\n')
    os.kill(qemu_of(launcher), signal.SIGSTOP)
    terminal.type(b'\x03')
    terminal.expect(b'perfvm: the guest does not answer\r\n')
    assert launcher.wait(TIMEOUT) == 130
    assert terminal.mode() == terminal.first_mode
