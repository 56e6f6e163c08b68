# SPDX-License-Identifier: GPL-2.0-or-later
"""Each way in which a run goes wrong has its status, and names its cause."""

import os
import signal
import struct

import pytest

from harness import compile_program, perfvm, provision
from harness.frames import (DATA, EXIT, FAILURE, HELLO, START, TYPES, frame,
                            greeting, write_stand_in)
from harness.launcher import TIMEOUT
from harness.processes import qemu_of


def assert_failed(result, status, cause):
    assert result.returncode == status, result.stderr
    assert cause in result.stderr.splitlines()[-1]


def test_panic_while_running():
    result = perfvm('run', 'sh', '-c', 'echo c >/proc/sysrq-trigger')
    assert_failed(result, 123, 'panicked: sysrq triggered crash')
    assert 'Call Trace' in result.stderr
    assert result.stdout == ''


def test_panic_before_init_that_does_not_end_qemu():
    result = perfvm('shell', '--append', 'rdinit=/absent panic=0')
    assert_failed(result, 123, 'Unable to mount root fs')
    assert "the console's last lines" in result.stderr


def test_an_illegal_instruction_is_named(tmp_path):
    (tmp_path / 'wide.c').write_text(
        'int main(void) { __asm__("vpxord %zmm0, %zmm0, %zmm0"); }')
    compile_program('x86_64', tmp_path / 'wide.c', 'wide')
    result = perfvm('run', './wide')
    assert_failed(result, 132, 'illegal instruction: the emulated CPU has no '
                  'AVX-512')
    assert 'killed by signal 4' in result.stderr
    assert_failed(perfvm('run', 'sh', '-c', './wide | cat'), 0, 'AVX-512')


@pytest.mark.parametrize('command, status', [
    ('dd if=/dev/zero of=/dev/null bs=150M count=1', 137),
    ('dd if=/dev/zero of=/dev/null bs=1G count=1', 1),
    ('dd if=/dev/zero of=/tmp/large bs=1M', 1)],
    ids=['killed', 'refused', 'files'])
def test_a_lack_of_memory_names_the_option(command, status):
    assert_failed(perfvm('run', '--memory', '224M', *command.split()), status,
                  '--memory')


def test_power_off():
    assert_failed(perfvm('run', 'poweroff', '-f'), 123,
                  'stopped before the command finished')


@pytest.mark.parametrize('removal, option', [
    ('initcall_blacklist=virtio_console_init', 'CONFIG_VIRTIO_CONSOLE'),
    ('initcall_blacklist=virtio_fs_init', 'CONFIG_VIRTIO_FS')])
def test_missing_driver(removal, option):
    assert_failed(perfvm('run', '--append', removal, 'true'), 123, option)


def silent_kernel(*flags):
    return compile_program('x86_64', 'silent-kernel.S', 'kernel', '-m32',
                           '-nostdlib', '-static', '-Wl,--image-base=0x100000',
                           *flags)


def test_kernel_that_spins_in_silence():
    result = perfvm('shell', '--kernel', silent_kernel(), '--boot-limit', '2')
    assert_failed(result, 123, 'did not reach init')


def test_kernel_that_sleeps_in_silence():
    result = perfvm('shell', '--kernel', silent_kernel('-DHALT'))
    assert_failed(result, 123, 'went idle')


def test_firmware_that_cannot_start_the_kernel(tmp_path):
    provision('loongarch64')
    # Enough of a header for QEMU to pass it on.
    image = bytearray(65536)
    image[:2] = b'MZ'
    struct.pack_into('<QQQ', image, 8, 0x200000, len(image), 0x200000)
    struct.pack_into('<I', image, 56, 0x818223cd)
    (tmp_path / 'kernel').write_bytes(image)
    result = perfvm('shell', '--arch', 'loong64', '--kernel', 'kernel')
    assert_failed(result, 123, 'the firmware could not start the kernel')


def test_timeout_during_boot():
    result = perfvm('run', '--timeout', '0.5', '--qemu-arg', '-S', 'true')
    assert_failed(result, 124, 'timed out after 0.5 seconds')


def test_qemu_refuses_an_option():
    result = perfvm('run', '--cpu-option', 'bogus=1', 'true')
    assert_failed(result, 122, 'QEMU failed with status 1')
    assert "bogus' not found" in result.stderr


def test_qemu_is_missing():
    result = perfvm('run', 'true', env={**os.environ, 'PERFVM_QEMU': './no'})
    assert_failed(result, 122, 'cannot start QEMU')


def test_qemu_is_killed(spawn):
    launcher = spawn('run', '--qemu-arg', '-S', 'true')
    os.kill(qemu_of(launcher), signal.SIGKILL)
    _, errors = launcher.communicate(timeout=TIMEOUT)
    assert (launcher.returncode, errors) == (
        122, b'perfvm: QEMU died: Killed\n')


@pytest.fixture
def run_with_frames(tmp_path):
    def run(frames, *options):
        qemu = write_stand_in(tmp_path, frames, b'last words\n')
        return perfvm('run', *options, 'true',
                      env={**os.environ, 'PERFVM_QEMU': str(qemu)})

    return run


def test_stand_in_speaks_the_protocol(run_with_frames):
    result = run_with_frames(greeting() + frame(DATA, 1, b'out') +
                             frame(DATA, 2, b'err') + frame(EXIT, 9))
    assert (result.returncode, result.stdout, result.stderr) == (
        9, 'out', 'err')


@pytest.mark.parametrize('frames', [
    b'\xff' * 12, frame(HELLO), frame(START), frame(EXIT, 256),
    frame(DATA, 0, b'x'), frame(DATA, 3, b'x'), frame(TYPES['ASK_TIME']),
    frame(TYPES['ASK_INPUT'], 0, struct.pack('<QQ', 0, 1 << 20))],
    ids=['noise', 'hello', 'start', 'status', 'stdin', 'stream', 'time',
         'range'])
def test_invalid_message(run_with_frames, frames):
    result = run_with_frames(frame(HELLO) + frames)
    assert_failed(result, 123, 'invalid message')
    assert result.stdout == ''


def test_guests_complaint_cannot_drive_the_terminal(run_with_frames):
    result = run_with_frames(frame(FAILURE, 0, b'\033]0;title\a%s'))
    assert_failed(result, 123, 'perfvm: ?]0;title?%s')


def test_timeout_of_a_hung_guest(run_with_frames):
    result = run_with_frames(greeting(), '--timeout', '5')
    assert_failed(result, 124, 'timed out')
    assert '  last words\n' in result.stderr
