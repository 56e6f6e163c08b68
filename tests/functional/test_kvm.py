# SPDX-License-Identifier: GPL-2.0-or-later
"""KVM inside the guest: a nested guest's work is counted exactly.

The nested guest is the assembly in tests/guest/kvm-loop-ARCH.c. Its loop has
three instructions, of which one is a branch.
"""

from collections import Counter

import pytest

from harness.machines import Machine, on
from harness.perf import stat

pytestmark = on(
    Machine('x86_64-kvm', 'x86_64',
            ('--kernel', 'stock', '--module', 'kvm-amd')),
    Machine('aarch64-kvm', 'aarch64',
            ('--kernel', 'stock', '--machine-option', 'virtualization=on')))

# Between the start of the virtual counter and its reading, x86 runs an XOR,
# and KVM adds the WRMSR that it has emulated to start the counter.
OUTSIDE_LOOP_ON_VIRTUAL_PMU = {'x86_64': 2, 'aarch64': 0}
# All instructions outside the loop but those that trap to KVM, which never
# retire: WRMSR, RDPMC and HLT on x86, and MSR, MRS and the store on Arm.
OUTSIDE_LOOP_ON_HOST_PMU = {'x86_64': 9, 'aarch64': 5}
LOOP_ADDRESSES = {'x86_64': (0x1f, 0x20, 0x22), 'aarch64': (0x24, 0x28, 0x2c)}

# The long run is interrupted by many ticks of the outer kernel's timer.
short_and_long = pytest.mark.parametrize('iterations', [1, 50_000_000])


def nested_guest(guest):
    return guest.compile(f'kvm-loop-{guest.arch}.c')


@short_and_long
def test_the_virtual_pmu_counts_exactly(guest, iterations):
    output = guest.run([nested_guest(guest), iterations]).stdout
    instructions, branches = map(int, output.split())
    assert instructions == (3 * iterations +
                            OUTSIDE_LOOP_ON_VIRTUAL_PMU[guest.arch])
    assert branches == iterations


@short_and_long
def test_perf_counts_the_nested_guest_alone(guest, iterations):
    program = nested_guest(guest)
    assert stat(guest, 'instructions:G,branches:G',
                f'{program} {iterations}') == [
        3 * iterations + OUTSIDE_LOOP_ON_HOST_PMU[guest.arch], iterations]


def test_perf_samples_the_nested_guest(guest):
    """The period is 1 modulo 3, so the samples go round the loop."""
    program = nested_guest(guest)
    guest.run('perf record -o /tmp/perf.data -e instructions:G -c 100003 '
              f'{program} 1000100')
    dump = guest.run('perf report -D -i /tmp/perf.data').stdout
    addresses = Counter(int(line.split(' period:')[0].split()[-1], 16)
                        for line in dump.splitlines()
                        if 'PERF_RECORD_SAMPLE' in line)
    assert addresses == dict.fromkeys(LOOP_ADDRESSES[guest.arch], 10)
