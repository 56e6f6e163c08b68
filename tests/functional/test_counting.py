# SPDX-License-Identifier: GPL-2.0-or-later
"""Every core PMU counts exactly, under the unmodified kernel and perf."""

import re

import pytest

from harness.known_counts import EVENTS, LAPS, check_laps
from harness.machines import (FOUR_CPUS, ONE_CPU, POWER10, TWO_CPUS, on,
                              on_each_arch, on_each_pmu)
from harness.perf import kernel_complaints, known_program, stat
from harness.pmus import PMUS


@on(*ONE_CPU.values(), *TWO_CPUS.values(), *FOUR_CPUS.values(), POWER10)
@pytest.mark.parametrize('name', LAPS)
def test_laps_add_what_the_source_says(guest, name):
    check_laps(guest, name)


@on_each_pmu
def test_a_whole_program_is_counted(guest):
    program = known_program(guest, 'straight', 1000)
    instructions = 2 + 13 * 1000 + 4
    assert stat(guest, 'cycles:u,' + EVENTS, program) == [
        instructions, instructions,
        1000 + PMUS[guest.arch].system_call_branches]


@on_each_arch
def test_taken_branches(guest):
    pmu = PMUS[guest.arch]
    program = known_program(guest, 'calls', 1000)
    branches = 6 * 1000 + pmu.system_call_branches
    expected = {'branches:u': branches}
    if pmu.taken_branches:
        # Only the last lap falls through.
        expected[f'{pmu.taken_branches}:u'] = branches - 1
    assert stat(guest, ','.join(expected), program) == [*expected.values()]


@on(POWER10)
def test_taken_branches_of_power10(guest):
    # Here `branches` would need the same counter as the taken ones.
    assert stat(guest, 'r4d05e:u,r200fa:u',
                known_program(guest, 'calls', 1000)) == [6000, 5999]


@on_each_pmu
def test_user_and_kernel_make_up_the_whole(guest):
    user, kernel, both = stat(
        guest, '{instructions:u,instructions:kh,instructions}',
        known_program(guest, 'system_calls', 1000))
    assert user == 2 + 4 * 1000 + 4
    assert kernel > 20 * 1000
    # The driver starts and stops a group's counters one after another.
    assert both == pytest.approx(user + kernel, rel=0.02)


@on_each_arch
def test_a_full_group_is_exact(guest):
    pmu = PMUS[guest.arch]
    events = '{' + ','.join(['branches:u'] * pmu.counters) + '}'
    counts = stat(guest, events, known_program(guest, 'straight', 100_000))
    assert counts == [100_000 + pmu.system_call_branches] * pmu.counters


@on_each_arch
def test_multiplexed_events_share_the_counters_and_lose_nothing(guest):
    pmu, laps = PMUS[guest.arch], 200_000_000
    counts = stat(guest, ','.join(['branches:u'] * 2 * pmu.counters),
                  known_program(guest, 'straight', laps), '--no-scale')
    assert all(0 < count < laps for count in counts)
    # Every counter was in use whenever the program ran.
    assert sum(counts) == pmu.counters * (laps + pmu.system_call_branches)


@on_each_arch
def test_query_pmu_agrees_with_the_guest(guest):
    def user_instructions():
        return sum(totals['instructions'] for cpu in guest.qmp('query-pmu')
                   for totals in cpu['totals']
                   if totals['level'] == PMUS[guest.arch].user_level)

    program = known_program(guest, 'straight', 200_000_000)
    before = user_instructions()
    counted, = stat(guest, 'instructions:u', program)
    # The engine also sees perf itself, and the shell.
    assert counted <= user_instructions() - before < 1.1 * counted


@on_each_pmu
def test_the_pmu_needs_no_option(guest):
    assert re.search(PMUS[guest.arch].announcement, guest.run('dmesg').stdout)
    listing = guest.run('perf list --raw-dump').stdout.split()
    assert {'cpu-cycles', 'instructions'} <= set(listing)
    report = guest.run('perf stat ls').stderr
    for event in 'cycles', 'instructions':
        assert re.search(rf'^ +[1-9][\d,]* +\S*{event}', report, re.M), report
    assert kernel_complaints(guest) == []


@on_each_arch
def test_rewritten_code_is_never_stale(guest):
    program = guest.compile('rewritten-code.c', f'-DON_{guest.arch}')
    assert guest.run(f'perf stat -e cycles {program} 20000').stdout == '0\n'
