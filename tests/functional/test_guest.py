# SPDX-License-Identifier: GPL-2.0-or-later
"""What a command finds in the guest of each architecture."""

import hashlib
import time

import pytest

from harness import Guest, perfvm, provision
from harness.machines import TRACERS, X86, on, on_each_arch
from harness.processes import wait_until


def set_up():
    provision('x86_64', *TRACERS)


@on_each_arch
def test_boots_in_silence_with_its_tools(guest):
    assert guest.boot_messages == ''
    assert guest.run('uname -m').stdout == f'{guest.arch}\n'
    assert 'GNU objdump' in guest.run('objdump --version').stdout
    assert guest.run('taskset 1 awk "BEGIN { print 6 * 7 }"').stdout == '42\n'
    assert 'task-clock' in guest.run('perf stat -e task-clock ls').stderr
    assert abs(int(guest.run('date +%s').stdout) - time.time()) < 600
    assert guest.run('exit 3', check=False).returncode == 3


@on_each_arch
def test_nothing_is_throttled_or_hidden(guest):
    assert guest.run(
        'cd /proc/sys/kernel; ulimit -l; cat perf_event_paranoid '
        'kptr_restrict perf_cpu_time_max_percent perf_event_max_sample_rate'
    ).stdout.split() == ['unlimited', '-1', '0', '0', '2000000000']
    assert guest.run('perf config core.proc-map-timeout').stdout == (
        'core.proc-map-timeout=600000\n')


@on_each_arch
def test_file_systems_and_modules(guest):
    mounts = guest.run('cat /proc/mounts').stdout.splitlines()
    assert {line.split()[2] for line in mounts} >= {
        'proc', 'sysfs', 'devtmpfs', 'devpts', 'tmpfs', 'tracefs', 'debugfs',
        'configfs', 'virtiofs'}
    guest.run('set -e; for file in /x /tmp/x /etc/x /dev/shm/x; do '
              'mkfifo $file; rm $file; done')
    assert 'Read-only' in guest.run('touch /usr/x', check=False).stderr
    guest.run('modprobe squashfs && grep squashfs /proc/filesystems && '
              'modprobe -r squashfs')


@on_each_arch
def test_share_follows_both_sides(guest):
    note = guest.dir / 'note'
    guest.run('test ! -e note')
    note.write_text('new\n')
    assert guest.run('cat note; echo 1 >>note; echo 2 >>note'
                     ).stdout == 'new\n'
    assert note.read_text() == 'new\n1\n2\n'
    note.write_text('changed on the host\n')
    assert guest.run('cat note').stdout == 'changed on the host\n'


@on(X86)
def test_looking_at_a_file_that_is_being_written_loses_nothing(guest):
    guest.run('''yes | dd of=growing bs=4k count=5000 iflag=fullblock &
                 while kill -0 $! 2>/dev/null; do test -s growing; done; :''')
    assert (guest.dir / 'growing').read_bytes() == b'y\n' * 2048 * 5000
    guest.run('''touch log; while test -e log; do :; done & seq 300 |
                 while read line; do echo $line >>log; done; mv log whole''')
    assert (guest.dir / 'whole').read_text().split() == [
        str(line) for line in range(1, 301)]


@on_each_arch
def test_large_recording_in_the_share(guest):
    # Samples of 32 KiB each, until there are 32 MiB. The stack is that deep.
    guest.run('''export PADDING=$(printf %32768s)
                 perf record -e cpu-clock -F 200 --call-graph dwarf,32768 \\
                     -m 16M -N -o large.data -- bash -c '
                 until [ $(stat -c %s large.data) -gt 33554432 ]; do
                     for ((i = 0; i < 2000; i++)); do :; done
                 done' ''')
    data = (guest.dir / 'large.data').read_bytes()
    assert len(data) > 32 << 20
    assert (guest.run('md5sum <large.data').stdout.split()[0] ==
            hashlib.md5(data).hexdigest())
    samples = guest.run('perf script -i large.data -F event').stdout
    assert samples.count('cpu-clock') > 1000
    (guest.dir / 'large.data').unlink()


def test_package_and_module_options():
    with Guest('x86_64', *TRACERS, '--module', 'loop') as guest:
        assert guest.run('rr --version').stdout.startswith('rr version')
        guest.run('test -d /sys/module/loop')


def test_a_package_keeps_its_own_factory_defaults():
    with Guest('x86_64', '--package', 'systemd') as guest:
        guest.run('test -s /usr/share/factory/etc/nsswitch.conf')
        assert guest.run('id -u nobody').stdout == '65534\n'


def test_second_launcher_takes_over_a_migrated_guest(tmp_path):
    state = f'file:{tmp_path}/state'
    with Guest('x86_64', '--memory', '512M') as source:
        source.run(f'echo kept >/tmp/note; cd /; umount {source.dir}')
        source.qmp('migrate-set-parameters', **{'max-bandwidth': 1 << 40})
        source.qmp('migrate', uri=state)
        wait_until(lambda: source.qmp('query-migrate')['status'] in (
            'completed', 'failed'))
        assert source.qmp('query-migrate')['status'] == 'completed'
    with Guest('x86_64', '--memory', '512M', '--qemu-arg', '-incoming',
               '--qemu-arg', state) as target:
        assert target.run('cat /tmp/note').stdout == 'kept\n'


@pytest.mark.parametrize('options', [[], ['--seccomp-bpf']])
def test_a_tracer_sees_perf_event_open(options):
    assert 'perf_event_open(' in perfvm(
        'run', *TRACERS, '--', 'strace', '-f', *options, '-e',
        'perf_event_open', 'perf', 'stat', '-e', 'cycles', 'true',
        check=True).stderr
