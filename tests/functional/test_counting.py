# SPDX-License-Identifier: GPL-2.0-or-later
"""Every core PMU counts exactly, under the unmodified kernel and perf."""

import re

import pytest

from harness.known_counts import EVENTS, LAPS, check_laps
from harness.perf import kernel_complaints, known_program, stat
from harness.pmus import PMUS

pytestmark = pytest.mark.parametrize('arch', PMUS)


@pytest.mark.slow(keep='^2-|^4-threads-loongarch64')
@pytest.mark.parametrize('name', LAPS)
@pytest.mark.parametrize('vcpus', [1, 2, 4])
def test_laps_add_what_the_source_says(guests, arch, vcpus, name):
    check_laps(guests(arch, '--smp', vcpus), name)


@pytest.fixture
def guest(guests, arch):
    return guests(arch, '--smp', 2)


def test_a_whole_program_is_counted(guest, arch):
    program = known_program(guest, 'straight', 1000)
    instructions = 2 + 13 * 1000 + 4
    assert stat(guest, 'cycles:u,' + EVENTS, program) == [
        instructions, instructions, 1000 + PMUS[arch].system_call_branches]


def test_taken_branches(guest, arch):
    pmu = PMUS[arch]
    program = known_program(guest, 'calls', 1000)
    branches = 6 * 1000 + pmu.system_call_branches
    expected = {'branches:u': branches}
    if pmu.taken_branches:
        # Only the last lap falls through.
        expected[f'{pmu.taken_branches}:u'] = branches - 1
    assert stat(guest, ','.join(expected), program) == [*expected.values()]


def test_user_and_kernel_make_up_the_whole(guest):
    user, kernel, both = stat(
        guest, '{instructions:u,instructions:kh,instructions}',
        known_program(guest, 'system_calls', 1000))
    assert user == 2 + 4 * 1000 + 4
    assert kernel > 20 * 1000
    # The driver starts and stops a group's counters one after another.
    assert both == pytest.approx(user + kernel, rel=0.02)


def test_a_full_group_is_exact(guest, arch):
    pmu = PMUS[arch]
    events = '{' + ','.join(['branches:u'] * pmu.counters) + '}'
    counts = stat(guest, events, known_program(guest, 'straight', 100_000))
    assert counts == [100_000 + pmu.system_call_branches] * pmu.counters


def test_multiplexed_events_share_the_counters_and_lose_nothing(guest, arch):
    counters, laps = PMUS[arch].counters, 200_000_000
    counts = stat(guest, ','.join(['branches:u'] * 2 * counters),
                  known_program(guest, 'straight', laps), '--no-scale')
    assert all(0 < count < laps for count in counts)
    # Every counter was in use whenever the program ran.
    assert sum(counts) == counters * (laps + PMUS[arch].system_call_branches)


def test_query_pmu_agrees_with_the_guest(guests, arch):
    guest = guests(arch, '--smp', 2)

    def user_instructions():
        return sum(totals['instructions'] for cpu in guest.qmp('query-pmu')
                   for totals in cpu['totals']
                   if totals['level'] == PMUS[arch].user_level)

    program = known_program(guest, 'straight', 200_000_000)
    before = user_instructions()
    counted, = stat(guest, 'instructions:u', program)
    # The engine also sees perf itself, and the shell.
    assert counted <= user_instructions() - before < 1.1 * counted


def test_the_pmu_needs_no_option(guest, arch):
    assert re.search(PMUS[arch].announcement, guest.run('dmesg').stdout)
    listing = guest.run('perf list --raw-dump').stdout.split()
    assert {'cpu-cycles', 'instructions'} <= set(listing)
    report = guest.run('perf stat ls').stderr
    for event in 'cycles', 'instructions':
        assert re.search(rf'^ +[1-9][\d,]* +\S*{event}', report, re.M), report
    assert kernel_complaints(guest) == []
