# SPDX-License-Identifier: GPL-2.0-or-later
"""A reproducer for each defect outside the PMU drivers that we patch."""

import os

import pytest

from harness import Guest
from harness.perf import kernel_complaints, record, sample_addresses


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
def test_a_file_in_the_share_keeps_its_nanoseconds(guests, arch):
    guest = guests(arch)
    source = guest.dir / 'dated'
    source.touch()
    os.utime(source, ns=(0, 1_000_000_000_123_456_789))
    guest.run('touch -r dated copy')
    assert (guest.dir / 'copy').stat().st_mtime_ns == source.stat().st_mtime_ns
