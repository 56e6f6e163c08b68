# SPDX-License-Identifier: GPL-2.0-or-later
"""Every core PMU samples without skid, and perf's tools work on it."""

import itertools
import re

import pytest

from harness.machines import X86, on, on_each_arch, on_each_pmu
from harness.perf import (analyse, instruction_addresses, kernel_complaints,
                          known_program, percentages, perf_record, record,
                          sample_addresses, with_short_kallsyms)
from harness.pmus import PMUS

FRAME_POINTERS = '-fno-omit-frame-pointer', '-mno-omit-leaf-frame-pointer'
SET_LAPS, LAP, FINISH = 2, 13, 4


def address_in_straight(addresses, laps, n):
    """Where the program `straight` is once it has run n instructions."""
    if n < SET_LAPS:
        return addresses[n]
    if n < SET_LAPS + laps * LAP:
        return addresses[SET_LAPS + (n - SET_LAPS) % LAP]
    return addresses[n - (laps - 1) * LAP]


def ends_of_periods(guest, program, laps, period):
    """Where the samples of the program `straight` belong."""
    addresses = instruction_addresses(guest.dir / program, 'straight')
    total = SET_LAPS + laps * LAP + FINISH
    assert total % period, 'the last sample must not be in exit()'
    offset = PMUS[guest.arch].sample_offset - 1
    return [address_in_straight(addresses, laps, n + offset)
            for n in range(period, total + 1, period)]


@on_each_pmu
@pytest.mark.parametrize('event, period, laps', [
    ('instructions:u', 1_000_003, 10_000_000),
    ('instructions:u', 997, 100_000),
    ('instructions:u', 4, 200 + 1),
    ('cycles:u', 10_007, 500_000),
])
def test_each_sample_is_where_its_period_ends(guest, event, period, laps):
    program = known_program(guest, 'straight', laps)
    expected = ends_of_periods(guest, program, laps, period)

    # Without --per-thread, each CPU would have a period of its own.
    record(guest, f'--per-thread -e {event} -c {period}', program)
    assert sample_addresses(guest) == expected


@on_each_arch
def test_interrupts_from_another_cpu_move_no_sample(guest):
    """Linux on x86 gives a task two events if it was preempted with one left.

    Interrupts come between laps, so no period ends just after one begins.
    """
    laps, period = 100_000, 8 * LAP
    program = known_program(guest, 'straight', laps)
    expected = ends_of_periods(guest, program, laps, period)
    recording = perf_record(f'--per-thread -e instructions:u -c {period}',
                            program)

    # Each line that CPU 0 writes wakes a reader on the program's CPU.
    guest.run(with_short_kallsyms(f'''(
        mkfifo /tmp/lines
        taskset -c 1 cat /tmp/lines >/dev/null &
        taskset -c 0 sh -c 'while echo; do :; done' >/tmp/lines &
        trap "kill $!; wait; rm /tmp/lines" EXIT
        taskset -c 1 {recording})'''))
    assert sample_addresses(guest) == expected


@on_each_pmu
def test_samples_survive_migration_and_system_calls(guest):
    laps, period = 1000, 100
    program = known_program(guest, 'migrations', laps)
    record(guest, f'--per-thread -e instructions:u -c {period}', program)
    addresses = sample_addresses(guest)
    assert len(addresses) == (4 + 10 * laps + 4) // period
    assert len(set(addresses)) == 1


@on_each_pmu
def test_branch_samples_follow_their_branch(guest):
    laps, period = 100_000, 331
    program = known_program(guest, 'straight', laps)
    loop = instruction_addresses(guest.dir / program, 'straight')[SET_LAPS:]
    record(guest, f'--per-thread -e branches:u -c {period}', program)
    where = loop[(PMUS[guest.arch].sample_offset - 1) % LAP]
    assert sample_addresses(guest) == [where] * (laps // period)


@on_each_arch
def test_user_registers_are_those_at_the_sample(guest):
    laps, laps_per_period = 100_000, 999
    register = PMUS[guest.arch].laps_register
    record(guest, f'--per-thread -e instructions:u -c {LAP * laps_per_period} '
           f'--user-regs={register}', known_program(guest, 'straight', laps))
    values = re.findall(r':(0x[0-9a-f]+)', analyse(guest, 'script -F uregs'))
    # Each period ends just before its last lap is counted down.
    assert [int(value, 16) for value in values] == [
        laps - n + 1 for n in range(laps_per_period, laps, laps_per_period)]


@on_each_arch
def test_no_sample_is_throttled_away(guest):
    laps, period = 300_000, 1009
    record(guest, f'--per-thread -e instructions:u -c {period}',
           known_program(guest, 'straight', laps))
    statistics = analyse(guest, 'report --stats')
    total = SET_LAPS + laps * LAP + FINISH
    assert re.search(rf'SAMPLE events: +{total // period}\b', statistics)
    assert 'THROTTLE' not in statistics and 'LOST' not in statistics.replace(
        'LOST_SAMPLES', '')
    assert kernel_complaints(guest) == []


@on(X86)
def test_report_and_annotate_show_where_instructions_went(guest):
    program = guest.compile('profile.c', *FRAME_POINTERS)
    record(guest, '-e instructions:u -c 100003', f'{program} 20000000')
    shares = percentages(analyse(guest, 'report --stdio'))
    assert shares['three_quarters'] == pytest.approx(75, abs=1)
    assert shares['one_quarter'] == pytest.approx(25, abs=1)

    listing = analyse(guest, 'annotate --stdio -s three_quarters')
    hot = [float(share) for share in
           re.findall(r'^ +(\d+\.\d\d) +: +[0-9a-f]+:', listing, re.M)
           if float(share) > 1]
    # A period may end in the prologue, but hardly ever does.
    assert sum(hot) > 99.5, listing
    # Without skid, the instructions of a loop get equal shares.
    assert len(hot) >= 4 and max(hot) - min(hot) < 2, listing


@on_each_arch
def test_default_record(guest):
    program = guest.compile('profile.c', *FRAME_POINTERS)
    # To a pipe, perf would write its data instead.
    events, report = guest.run(with_short_kallsyms(
        f'perf record {program} 20000000 >/dev/null && perf evlist && '
        'perf report --stdio')).stdout.split('\n', 1)
    assert 'cycles' in events
    shares = percentages(report)
    assert shares['three_quarters'] > 2 * shares['one_quarter'] > 0


@on_each_arch
def test_system_wide_record_sees_every_cpu(guest):
    program = guest.compile('profile.c', *FRAME_POINTERS)
    record(guest, '-a', f"sh -c 'taskset 1 {program} 5000000; "
           f"taskset 2 {program} 5000000'")
    samples = analyse(guest, 'script -F cpu,ip,sym')
    assert set(re.findall(r'\[(\d+)\].*three_quarters', samples)) == {
        '000', '001'}


def call_chains(guest, kernel_symbols=False):
    samples = analyse(guest, 'script -F ip,sym --no-inline',
                      kernel_symbols).split('\n\n')
    chains = [re.findall(r'(\S+)$', sample, re.M)
              for sample in samples if sample.strip()]
    # On POWER, Linux adds the link register, which may be of a call that has
    # returned to the sampled function.
    return [[symbol for symbol, _ in itertools.groupby(chain)]
            for chain in chains]


@on_each_arch
@pytest.mark.parametrize('method, flags', [
    ('fp', FRAME_POINTERS),
    # perf's unwinder can't place segments that share a page of the file.
    ('dwarf,1024', ('-fomit-frame-pointer',
                    '-Wl,-z,separate-loadable-segments'))],
    ids=['fp', 'dwarf'])
def test_user_call_graph(guest, method, flags):
    program = guest.compile('profile.c', *flags)
    record(guest, f'-e instructions:u -c 1000003 --call-graph {method}',
           f'{program} 4000000')
    chains = [chain for chain in call_chains(guest)
              if chain[0] == 'three_quarters']
    assert len(chains) > 30
    # A sample in a prologue, before its frame is there, may miss a caller.
    assert len([chain for chain in chains
                if chain[1:3] != ['outer', 'main']]) <= 1


@on_each_pmu
def test_kernel_call_graph_reaches_user_code(guest):
    program = guest.compile('profile.c', *FRAME_POINTERS)
    record(guest, '-g -e instructions -c 20011', f'{program} 30000 kernel')
    chains = [chain for chain in call_chains(guest, kernel_symbols=True)
              if any('sys_getppid' in symbol for symbol in chain)]
    assert len(chains) > 5
    assert all('main' in chain for chain in chains)


@on_each_arch
def test_a_sampled_group_reads_exact_members(guest):
    laps_per_period, periods = 1001, 50
    program = known_program(guest, 'straight', laps_per_period * periods + 7)
    record(guest, "--per-thread -e '{instructions:u,branches:u}:S' "
           f'-c {LAP * laps_per_period}', program)
    rows = re.findall(r'(\d+) +(\w+):u', analyse(guest,
                                                 'script -F period,event'))
    # The first period ends before its last lap's branch.
    assert [int(n) for n, event in rows if event == 'branches'] == (
        [laps_per_period - 1] + [laps_per_period] * (periods - 1))


@on(X86)
def test_top(guest):
    program = guest.compile('profile.c', *FRAME_POINTERS)
    # A screen is flushed when a later one fills the buffer.
    screen = guest.run(with_short_kallsyms(f'''
        {program} 1000000000000 & spinner=$!
        mkfifo /tmp/keys; : >/tmp/top
        perf top --stdio -d 1 -F 200 <>/tmp/keys >/tmp/top & top=$!
        for i in $(seq 200); do
            grep -q three_quarters /tmp/top && break; sleep 1
        done
        kill $spinner; kill -INT $top; wait; rm /tmp/keys; cat /tmp/top
        ''')).stdout
    assert re.search(r'\d% +profile\S* +\[\.\] three_quarters', screen)
    assert kernel_complaints(guest) == []
