# SPDX-License-Identifier: GPL-2.0-or-later
"""The LoongArch PMU's registers, on bare metal."""

import functools
import random
import re

import pytest

from harness.bare_metal import BareMetal, bare_results, refusal
from provision import qemu_source

machine_with = functools.partial(BareMetal, 'loongarch64')
results = functools.partial(bare_results, 'loongarch64')

CYCLES, INSTRUCTIONS, BRANCHES, TAKEN = 0, 1, 2, 0x3f0
PLV0, PLV1, PLV2, PLV3 = (1 << bit for bit in range(16, 20))
IE = 1 << 20
OVERFLOW = 1 << 63
ALL_BITS = (1 << 64) - 1
LINE = 1 << 10
TIMER_CONFIG, TIMER_CLEAR, TIMER_LINE = 0x41, 0x44, 1 << 11

REPORT_LINE = f'csrrd $a0, ESTAT; andi $a0, $a0, {LINE}; report $a0\n'
UNMASK = f'''
    write_csr ECFG, {LINE}
    li.d $t5, CRMD_IE
    csrxchg $t5, $t5, CRMD
'''


def ctrl(n):
    return 0x200 + 2 * n


def cntr(n):
    return 0x201 + 2 * n


def program_counter(n, control, value=0):
    return f'write_csr {cntr(n)}, {value}; write_csr {ctrl(n)}, {control}\n'


def report_registers(counters):
    return ''.join(f'report_csr {ctrl(n)}; report_csr {cntr(n)}\n'
                   for n in counters)


@pytest.mark.parametrize('cpu, word', [
    ('', 0x3f31), ('pmu-counters=1', 0x3f01), ('pmu=off', 0),
    ('pmu-counters=16,pmu-width=32', 0x1ff1)])
def test_cpucfg(cpu, word):
    assert results('li.d $a0, 6; cpucfg $a0, $a0; report $a0',
                   cpu=cpu) == [word]


@pytest.mark.parametrize('value', ['0', '17', '257', '-1'])
def test_a_bad_counter_count_is_refused(value):
    assert 'pmu-counters must be from 1 to 16' in refusal(
        'loongarch64', cpu=f'pmu-counters={value}')


def test_registers_keep_their_writable_bits():
    writes = ''.join(program_counter(n, ALL_BITS, ALL_BITS - n)
                     for n in range(4))
    # Event 0x3ff is not modelled, so these counters stand still.
    assert results(report_registers(range(4)) + writes +
                   report_registers(range(4))) == [0] * 8 + [
        value for n in range(4) for value in (0x1f03ff, ALL_BITS - n)]


@pytest.mark.parametrize('cpu, present', [
    ('', 4), ('pmu-counters=2', 2), ('pmu=off', 0)])
def test_absent_counters_read_as_zero(cpu, present):
    absent = range(present, 33)
    source = ''.join(program_counter(n, PLV0 | IE, ALL_BITS) for n in absent)
    with machine_with(source + report_registers(absent) + REPORT_LINE,
                      '-d', 'guest_errors', cpu=cpu) as machine:
        assert machine.results() == [0] * (2 * len(absent) + 1)
        logged = f'there is no performance counter {present}' in machine.log()
    assert logged == bool(present)


def test_csrwr_and_csrxchg_return_the_old_value():
    assert results(f'''
        write_csr {cntr(1)}, 0x1234
        li.d $a0, 0xabcd; li.d $a1, 0x0ff0
        csrxchg $a0, $a1, {cntr(1)}
        report $a0
        li.d $a0, 0x1155
        csrxchg $a0, $a0, {ctrl(1)}
        li.d $a0, 7
        csrwr $a0, {ctrl(1)}
        report $a0
    ''' + report_registers([1])) == [0x1234, 0x155, 7, 0x1bc4]


def test_user_mode_cannot_reach_a_counter():
    privilege_error = 0xe
    assert results(f'''
        li.d $a0, 3
        csrxchg $a0, $a0, CRMD
        csrrd $a0, {cntr(0)}
        done
    trap_handler
        csrrd $a0, ESTAT; bstrpick.d $a0, $a0, 21, 16
        report $a0
    ''') == [privilege_error]


@pytest.mark.parametrize('event, count', [
    # The write that starts a counter isn't counted; one that stops it is.
    (CYCLES, 2 + 3 * 1000 + 1), (INSTRUCTIONS, 2 + 3 * 1000 + 1),
    (BRANCHES, 1000), (TAKEN, 999), (0x3, 0), (0x101, 0)])
def test_events(event, count):
    assert results(program_counter(2, event | PLV0) + f'''
        set_laps 1000
    1:  filler
        lap 1b
        csrwr $zero, {ctrl(2)}
        filler
        report_csr {cntr(2)}
    ''') == [count]


def test_a_read_counts_itself_and_nothing_after_it():
    assert results(program_counter(0, INSTRUCTIONS | PLV0) + f'''
        filler
        csrrd $a0, {cntr(0)}
        filler; filler
        csrrd $a1, {cntr(0)}
        report $a0; report $a1
    ''') == [2, 5]


def test_each_privilege_level_has_its_own_filter():
    source = ''.join(program_counter(n, INSTRUCTIONS | PLV0 << n)
                     for n in (3, 2, 1))
    source += 'li.d $a1, 3\n'
    for plv in 1, 2, 3:
        source += f'li.d $a0, {plv}; csrxchg $a0, $a1, CRMD\n'
        source += 'filler\n' * 10 * plv
    # An instruction that changes the level belongs to the old one.
    assert results(source + f'''
        syscall 0
    trap_handler
        report_csr {cntr(1)}; report_csr {cntr(2)}; report_csr {cntr(3)}
    ''') == [10 + 2, 20 + 2, 30 + 1]


@pytest.mark.parametrize('instruction, retires', [
    ('syscall 0', 1), ('break 0', 1), ('illegal', 0),
    ('fadd.d $fa0, $fa0, $fa0', 0), ('asrtgt.d $zero, $zero', 0)])
def test_only_calls_retire_by_raising_an_exception(instruction, retires):
    assert results(program_counter(0, INSTRUCTIONS | PLV0) + f'''
        filler
        {instruction}
        filler; filler; filler
        done
    trap_handler
        report_csr {cntr(0)}
    ''') == [1 + retires + 1]


def test_the_interrupt_is_a_level():
    steps = [
        (f'write_csr {cntr(0)}, {OVERFLOW}', 0),
        (f'write_csr {ctrl(0)}, {IE}', LINE),
        (program_counter(3, IE, OVERFLOW + 5), LINE),
        (f'write_csr {cntr(0)}, 0', LINE),
        (f'write_csr {ctrl(3)}, 0', 0),
        (f'write_csr {cntr(0)}, {ALL_BITS - 5}', LINE),
        # Wrapping past 2^64 clears the overflow bit again.
        (f'write_csr {ctrl(0)}, {IE | PLV0}' + '; filler' * 6, 0),
    ]
    assert results(''.join(f'{step}\n{REPORT_LINE}' for step, _ in steps)) == [
        line for _, line in steps]


@pytest.mark.parametrize('period', [1, 2, 7, 511, 512, 513, 1500])
def test_an_overflow_interrupts_at_once(period):
    assert results(UNMASK + program_counter(
        0, INSTRUCTIONS | PLV0 | IE, OVERFLOW - period) + f'''
    start:
        .rept 2000; filler; .endr
        done
    trap_handler
        csrrd $a0, {cntr(0)}
        report $a0
        csrrd $a0, ERA; set $a1, start; sub.d $a0, $a0, $a1
        report $a0
    ''') == [OVERFLOW + 1, 4 * period]


def test_an_overflow_on_idle_wakes_the_cpu():
    assert results(UNMASK + program_counter(
        0, INSTRUCTIONS | PLV0 | IE, OVERFLOW - 2) + f'''
        filler
        idle 0
        done
    trap_handler
        report_csr {cntr(0)}
    ''') == [OVERFLOW + 1]


def test_a_period_of_one_still_lets_the_program_advance():
    assert results(UNMASK + program_counter(
        0, INSTRUCTIONS | PLV1 | IE, OVERFLOW - 1) + f'''
        move $a0, $zero
        li.d $a1, 1; csrxchg $a1, $a1, CRMD
        set_laps 100
    1:  lap 1b
        csrwr $zero, {ctrl(0)}
        report $a0
        done
    trap_handler
        addi.d $a0, $a0, 1
        write_csr {cntr(0)}, {OVERFLOW - 1}
        ertn
    ''') == [2 + 2 * 100]


@pytest.mark.parametrize('seed', range(12))
def test_overflows_never_skid(seed):
    """Random counters, over random code that keeps changing its level."""
    rng = random.Random(seed)
    periods = [rng.randint(1, 10 ** rng.randint(1, 5)) for _ in range(4)]
    # The handler runs at PLV0, which none of them counts.
    controls = [rng.choice([CYCLES, INSTRUCTIONS, BRANCHES, TAKEN]) | IE |
                rng.choice([PLV1, PLV2, PLV1 | PLV2, PLV1 | PLV2 | PLV3])
                for _ in range(4)]
    laps = 300
    events = {(event, plv): 0 for plv in (PLV1, PLV2)
              for event in (INSTRUCTIONS, BRANCHES, TAKEN)}

    def add(plv, instructions, branches=0, taken=0, times=laps):
        events[INSTRUCTIONS, plv] += instructions * times
        events[BRANCHES, plv] += branches * times
        events[TAKEN, plv] += taken * times

    body, plv = '', PLV1
    for step in range(41):
        kind = rng.randrange(5) if step < 40 else 4
        if kind == 0:
            length = rng.choice([1, 3, 20, 600])
            body += 'filler\n' * length
            add(plv, length)
        elif kind == 1:
            body += 'call_to leaf\n'
            add(plv, 2, 2, 2)
        elif kind == 2:
            body += 'bnez $zero, leaf\n'
            add(plv, 1, 1)
        elif kind == 3:
            body += 'beqz $zero, 2f; illegal; 2:\n'
            add(plv, 1, 1, 1)
        else:
            level = rng.choice([1, 2]) if step < 40 else 1
            body += f'li.d $a0, {level}; csrxchg $a0, $a1, CRMD\n'
            add(plv, 2)
            plv = PLV0 << level
    add(PLV1, 2, 1, 1)
    # The last lap falls through, to the write that returns to PLV0.
    add(PLV1, 1, 0, -1, times=1)

    # $s2.. count overflows; $s8 gathers any excess that the handler finds.
    source = ''.join(program_counter(n, controls[n], OVERFLOW - periods[n]) +
                     f'move $s{2 + n}, $zero\n' for n in range(4))
    source += UNMASK + f'''
        move $s8, $zero
        set_laps {laps}
        li.d $a1, 3; li.d $a0, 1; csrxchg $a0, $a1, CRMD
    1:  {body}
        lap 1b
        csrxchg $zero, $a1, CRMD
        report $s8
    ''' + ''.join(f'report $s{2 + n}; report_csr {cntr(n)}\n'
                  for n in range(4)) + '''
        done
    leaf:
        return
    trap_handler
    ''' + ''.join(f'''
        csrrd $t4, {cntr(n)}
        bge $t4, $zero, 3f
        slli.d $t4, $t4, 1; or $s8, $s8, $t4
        addi.d $s{2 + n}, $s{2 + n}, 1
        write_csr {cntr(n)}, {OVERFLOW - periods[n]}
    3:''' for n in range(4)) + 'ertn'

    expected = [0]
    for control, period in zip(controls, periods):
        event = control & 0x3ff or INSTRUCTIONS
        total = sum(events[event, plv] for plv in (PLV1, PLV2)
                    if control & plv)
        expected += [total // period, OVERFLOW - period + total % period]
    icount = ['-icount', 'shift=0'] if seed % 4 == 3 else []
    assert results(source, *icount) == expected


def test_instrumentation_outlasts_a_pause_but_not_a_long_one():
    def spin(laps):
        return f'set_laps {laps}; 1: lap 1b; checkpoint\n'

    # The checkpoint itself spins, so the machine is stopped to look.
    with machine_with(program_counter(0, PLV0) + f'csrwr $zero, {ctrl(0)}\n' +
                      spin(1000) + spin(100_000_000)) as machine:
        machine.results()
        short = machine.qmp('query-pmu')[0]
        machine.results()
        long = machine.qmp('query-pmu')[0]
    assert short['totals'][0]['instructions'] > 2000
    assert not long['counting']
    assert long['totals'][0]['instructions'] < 200_000_000


def test_query_pmu_shows_the_counters():
    with machine_with(program_counter(1, BRANCHES | PLV3, 42),
                      cpu='pmu-counters=2') as machine:
        machine.results()
        assert machine.qmp('query-pmu')[0]['counters'] == [
            {'name': 'PERFCNTR0', 'control': 0, 'value': 0, 'running': False},
            {'name': 'PERFCNTR1', 'control': BRANCHES | PLV3, 'value': 42,
             'running': True}]


def test_reset_clears_the_registers_and_the_line():
    source = report_registers(range(4)) + REPORT_LINE + ''.join(
        program_counter(n, PLV0 | IE, OVERFLOW) for n in range(4))
    with machine_with(source + REPORT_LINE) as machine:
        assert machine.results() == [0] * 9 + [LINE]
        machine.reset()
        assert machine.results() == [0] * 9 + [LINE]


def test_migration_keeps_counts_overflows_and_totals():
    laps = 1_000_000
    source = program_counter(0, INSTRUCTIONS | PLV1 | IE,
                             OVERFLOW - 3 * laps) + f'''
        {program_counter(1, BRANCHES | PLV1)}
        {program_counter(2, IE, OVERFLOW)}
        li.d $a1, 1
        .macro laps_at_plv1
        set_laps {laps}; move $a0, $a1; csrxchg $a0, $a1, CRMD
    1:  lap 1b
        csrxchg $zero, $a1, CRMD
        .endm
        laps_at_plv1
        checkpoint
        {REPORT_LINE}
        csrwr $zero, {ctrl(2)}
        {UNMASK}
        laps_at_plv1
        done
    trap_handler
        report_csr {cntr(0)}; report_csr {cntr(1)}
    '''
    with machine_with(source) as machine:
        machine.results()
        machine.migrate()
        assert machine.results() == [LINE, OVERFLOW, laps + laps // 2 - 1]
        plv1 = machine.qmp('query-pmu')[0]['totals'][1]
    assert plv1['instructions'] == 3 * laps


@pytest.mark.parametrize('pmu', ['on', 'off'])
def test_the_timer_fires_after_migration(pmu):
    # Periodic, every 10 ms. Wait for a tick that comes after the checkpoint.
    with machine_with(f'''
            write_csr {TIMER_CONFIG}, 1000000 | 3
            checkpoint
            write_csr {TIMER_CLEAR}, 1
        1:  csrrd $t0, ESTAT; andi $t0, $t0, {TIMER_LINE}; beqz $t0, 1b
            report $t0''', cpu=f'pmu={pmu}') as machine:
        machine.results()
        machine.migrate()
        assert machine.results() == [TIMER_LINE]


def test_without_a_pmu_the_state_has_only_what_plain_qemu_knows():
    with machine_with('', cpu='pmu=off') as machine:
        machine.results()
        machine.save(machine.dir / 'state')
        subsections = set(re.findall(rb'"vmsd_name": ?("cpu/\w+")',
                                     (machine.dir / 'state').read_bytes()))
    plain = qemu_source.pristine() / 'target/loongarch/machine.c'
    assert b'"cpu/tlb"' in subsections
    assert [name for name in subsections
            if name not in plain.read_bytes()] == []
