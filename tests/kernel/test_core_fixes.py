# SPDX-License-Identifier: GPL-2.0-or-later
"""A reproducer for each defect outside the PMU drivers that we patch."""

import os

import pytest

from harness import Guest, perfvm
from harness.perf import kernel_complaints, record, sample_addresses
from provision import qemu
from provision.architectures import ARCHITECTURES


@pytest.mark.kernel('bundled-lockdep')
@pytest.mark.parametrize('arch', ['ppc64le'])
def test_a_sample_may_interrupt_lockdep(arch):
    with Guest(arch) as guest:
        record(guest, '-e instructions:k -c 100003',
               'perf bench sched pipe -l 1000')
        assert sample_addresses(guest)
        assert kernel_complaints(guest) == []


@pytest.mark.parametrize('arch', ['x86_64'])
def test_the_l1_caches_have_the_ways_that_cpuid_gives(guests, arch):
    assert guests(arch).run(
        'cat /sys/devices/system/cpu/cpu0/cache/index[01]/'
        '{ways_of_associativity,number_of_sets}').stdout.split() == [
            '8', '8', '64', '64']


@pytest.mark.parametrize('arch', ['aarch64'])
def test_a_file_on_9p_keeps_its_nanoseconds(arch, tmp_path):
    source = tmp_path / 'dated'
    source.touch()
    os.utime(source, ns=(0, 1_000_000_000_123_456_789))
    perfvm('run', '--arch', arch, '--kernel',
           Guest.default_kernel.format(arch=arch), 'sh', '-c',
           'grep -qw 9p /proc/mounts && touch -r dated copy', cwd=tmp_path,
           check=True, env={**os.environ, 'PERFVM_QEMU':
                            qemu.emulator(ARCHITECTURES[arch])})
    assert (tmp_path / 'copy').stat().st_mtime_ns == source.stat().st_mtime_ns
