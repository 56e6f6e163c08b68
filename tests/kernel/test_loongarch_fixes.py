# SPDX-License-Identifier: GPL-2.0-or-later
"""A reproducer for each defect of the LoongArch driver that we patch."""

import errno
import re

import pytest

from harness import Guest
from harness.event_script import (BUS_CYCLES, CYCLES, HARDWARE, TASK,
                                  run_steps)
from harness.perf import (DRAIN_LATE, analyse, kernel_complaints,
                          known_program, record, sample_addresses, stat)

pytestmark = pytest.mark.parametrize('arch', ['loongarch64'])

CACHE, ITLB_LOADS, ITLB_LOAD_MISSES = 3, 0x4, 0x10004
HAS_INTERRUPT = 'run', 'grep -c Perf_PMU /proc/interrupts; true'


@pytest.fixture
def fresh(arch):
    """No event has been opened in it, not even by init."""
    with Guest(arch, '--smp', 2, '--append', 'perfvm_hold_event=0') as guest:
        yield guest


def test_a_refused_group_member_leaves_the_interrupt(fresh):
    member = ('join', 0), ('open', HARDWARE, CYCLES, TASK)
    assert run_steps(
        fresh, member[1], *member * 4, ('close', 1), ('close', 2),
        ('close', 3), HAS_INTERRUPT)[4:] == [str(errno.EINVAL), '1']


def test_an_unsupported_event_keeps_no_reference(fresh):
    assert run_steps(fresh, ('open', HARDWARE, BUS_CYCLES, TASK),
                     HAS_INTERRUPT) == [str(errno.ENOENT), '0']


def test_every_cpu_samples_after_the_last_event_was_closed(fresh):
    script = fresh.compile('event-script.c')
    program = known_program(fresh, 'straight', 100_000)
    # It closes on CPU 1 and opens on CPU 0, where it then stays open.
    fresh.run(f'''taskset -c 1 {script} open 0 0 -1 close 0
        taskset -c 0 {script} open 0 0 -1 run 'taskset -c 1 perf record \\
            -o /tmp/perf.data --per-thread -e instructions:u -c 10007 \\
            {DRAIN_LATE} {program}' ''')
    assert len(sample_addresses(fresh)) == 1_300_006 // 10007


def test_counters_that_overflow_together_keep_their_events(guests, arch):
    guest = guests(arch)
    record(guest, '--per-thread -e cycles:u,instructions:u -c 10007',
           known_program(guest, 'straight', 100_000))
    events = analyse(guest, 'script -F event').split()
    assert events.count('cycles:u:') == events.count('instructions:u:') == 129


def test_counters_beyond_four_are_left_alone(arch):
    with Guest(arch, '--cpu-option', 'pmu-counters=6') as guest:
        assert kernel_complaints(guest) == []
        counts = stat(guest, ','.join(['branches:u'] * 6),
                      known_program(guest, 'straight', 100_000_000),
                      '--no-scale')
    assert all(counts) and sum(counts) == 4 * 100_000_000


def test_narrow_counters_count_and_sample(arch):
    with Guest(arch, '--cpu-option', 'pmu-width=24',
               '--timeout', 120) as guest:
        program = known_program(guest, 'straight', 10_000_000)
        assert stat(guest, 'instructions:u', program) == [130_000_006]
        # Longer than the counter can hold.
        record(guest, '--per-thread -e instructions:u -c 20000003', program)
        assert len(sample_addresses(guest)) == 6


def test_events_have_names_and_a_format(guests, arch):
    guest = guests(arch)
    listed = guest.run('perf list --raw-dump pmu').stdout
    assert re.search(r'\binst_retired\b', listed) and 'l1d_miss' in listed
    assert stat(guest, 'cpu/event=1/u,cpu/inst_retired/u,cpu/event=0x3f0/u',
                known_program(guest, 'straight', 1000)) == [13006, 13006, 999]


def test_perf_finds_the_start_of_the_kernel(guests, arch):
    result = guests(arch).run('perf record -o /dev/null true')
    assert 'relocation symbol' not in result.stderr


def test_a_cache_event_with_no_counter_is_refused(guests, arch):
    assert run_steps(guests(arch), ('open', CACHE, ITLB_LOAD_MISSES, TASK),
                     ('open', CACHE, ITLB_LOADS, TASK)) == [
                         '0', str(errno.ENOENT)]
