# SPDX-License-Identifier: GPL-2.0-or-later
"""A reproducer for each defect of AMD's driver that we patch."""

import re

import pytest

from harness import Guest
from harness.event_script import (HARDWARE, INSTRUCTIONS, SYSFS, TASK,
                                  run_steps)
from harness.perf import (analyse, instruction_addresses, kernel_complaints,
                          known_program, record, stat, symbol_addresses)

pytestmark = pytest.mark.parametrize('arch', ['x86_64'])


def branches(text):
    return [(int(source, 16), int(target, 16)) for source, target in
            re.findall(r'(0x[0-9a-f]+)/(0x[0-9a-f]+)/', text)]


def test_an_overflow_whose_nmi_is_late_is_cleared(arch):
    with Guest(arch, '--fault', 'irq-latency=100000000') as guest:
        counting = 'open', HARDWARE, INSTRUCTIONS, TASK
        # The second event overflows, and is closed before its NMI comes.
        run_steps(guest, counting, ('sampling', 1_000_000), counting,
                  ('spin', 1_000_000), ('close', 1), ('spin', 100_000_000))
        # The driver claims a late NMI for 100 ms, which this one may outlast.
        assert [line for line in kernel_complaints(guest)
                if 'NMI received for unknown reason' not in line] == []
        guest.run('dmesg -c')


def test_events_with_different_branch_filters_get_their_own(guests, arch):
    guest = guests(arch)
    program = known_program(guest, 'branches', 5_000_000,
                            source='known-counts-x86.S')
    address = symbol_addresses(guest.dir / program)
    record(guest, '--per-thread -c 100003 '
           '-e instructions/branch_type=cond,name=cond/u '
           '-e instructions/branch_type=ind_call,name=call/u', program)
    sources = {'cond:': set(), 'call:': set()}
    for line in analyse(guest, 'script -F event,ip,brstack').splitlines():
        sources[line.split()[0]] |= {source for source, _ in branches(line)}
    assert sources == {'cond:': {address['b5']}, 'call:': {address['b2']}}


def test_a_fault_is_recorded_at_its_instruction(guests, arch):
    guest = guests(arch)
    program = known_program(guest, 'data_misses', 20_000,
                            source='known-misses.S')
    addresses = instruction_addresses(guest.dir / program, 'data_misses')
    # Short enough for some stacks to reach back to the page fault, and longer
    # than the way out of an NMI, which lockdep lengthens.
    record(guest, '--per-thread -j any,u,k -e instructions -c 5003', program)
    sources = [source for source, target in
               branches(analyse(guest, 'script -F ip,brstack'))
               if source >> 63 < target >> 63]
    # The rest are timer interrupts and NMIs.
    assert sources.count(addresses[-1]) > 0.5 * len(sources) > 5


def test_a_branch_snapshot_starts_no_counter_in_an_nmi(guests, arch):
    guest = guests(arch)
    without, with_snapshot = map(int, guest.run(
        guest.compile('bpf-snapshot.c')).stdout.split())
    # The handler has 3000 instructions of BPF.
    assert with_snapshot < without + 2000


def test_a_branch_stack_is_no_deeper_than_its_array(arch):
    with Guest(arch, '--cpu-option', 'pmu-false-cpuid=0x3f6') as guest:
        assert guest.run(f'cat {SYSFS}/cpu/caps/branches').stdout == '32\n'


def test_a_cpuid_with_no_counters_leaves_the_usual_six(arch):
    with Guest(arch, '--cpu-option', 'pmu-false-cpuid=0x100') as guest:
        assert kernel_complaints(guest) == []
        assert stat(guest, '{%s}' % ','.join(['instructions:u'] * 6),
                    known_program(guest, 'straight', 1000)) == [13006] * 6


def test_ibs_loses_no_sample_when_it_is_stopped_often(guests, arch):
    guest = guests(arch)
    ibs, = guest.run(f'cat {SYSFS}/ibs_op/type').stdout.split()
    program = guest.compile('ibs-restarts.c')
    periods, samples = map(int, guest.run([program, ibs]).stdout.split())
    assert periods > 500 and samples == pytest.approx(periods, abs=2)
