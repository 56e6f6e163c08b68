# SPDX-License-Identifier: GPL-2.0-or-later
"""PMUv3 with exact-pmu=on, on bare metal."""

import pytest

from harness.bare_metal import BareMetal, bare_results, refusal

ARCH = 'aarch64'
SW_INCR, INSTRUCTIONS, EXCEPTION_RETURNS, TAKEN, IMMEDIATE, RETURNS = (
    0x00, 0x08, 0x0a, 0x0c, 0x0d, 0x0e)
CYCLES, CHAIN, BRANCHES, CACHE_MISSES = 0x11, 0x1e, 0x21, 0x03
PREDICTABLE, BUS_CYCLES = 0x12, 0x1d
STALLS = 0x23, 0x24, 0x3c
OPERATIONS, STALLED_SLOTS = (0x1b, 0x3a, 0x3b), (0x3d, 0x3e, 0x3f)
NOT_EL1, NOT_EL0, EL2_TOO = 1 << 31, 1 << 30, 1 << 27
CYCLE_COUNTER = 1 << 31


def count(events, assembly, pmcr=1):
    """One instruction more than `assembly` counts: the write that stops."""
    return ''.join([
        *(f'write_register pmevtyper{n}_el0, {event}\n'
          for n, event in enumerate(events)),
        f'write_register pmcntenset_el0, {CYCLE_COUNTER | 0x3f}\n',
        f'write_register pmcr_el0, {pmcr}\n{assembly}\nmsr pmcr_el0, xzr\n',
        *(f'report_register pmevcntr{n}_el0\n' for n in range(len(events)))])


def test_the_ids_list_the_events_that_count():
    events = [SW_INCR, INSTRUCTIONS, EXCEPTION_RETURNS, TAKEN, IMMEDIATE,
              RETURNS, CYCLES, CHAIN, BRANCHES, PREDICTABLE, BUS_CYCLES,
              *STALLS, *OPERATIONS, *STALLED_SLOTS]
    low, high = bare_results(ARCH, 'report_register pmceid0_el0\n'
                             'report_register pmceid1_el0')
    assert low | high << 32 == sum(1 << event for event in events)


def test_without_timing_there_are_no_stalls_and_no_warning(capfd):
    assert bare_results(ARCH, count(STALLS, 'filler')) == [0, 0, 0]
    assert 'warning' not in capfd.readouterr().err


def test_without_the_property_qemus_own_pmu_is_there():
    low, = bare_results(ARCH, 'report_register pmceid0_el0',
                        cpu='exact-pmu=off')
    assert low == 1 << SW_INCR | 1 << CYCLES


def test_it_needs_a_pmu():
    assert 'needs pmu=on' in refusal(ARCH, cpu='pmu=off')


def test_each_kind_of_branch():
    assert bare_results(ARCH, count(
        [INSTRUCTIONS, BRANCHES, TAKEN, IMMEDIATE, RETURNS, CACHE_MISSES], '''
            set_laps 100
            adr x10, 2f
            b 1f
        2:  ret
        1:  bl 2b
            blr x10
            cbnz xzr, 1b
            tbz xzr, 0, 3f
        3:  isb
            lap 1b
        ''') + 'report_register pmccntr_el0') == [
        4 + 900 + 1, 1 + 700, 1 + 599, 1 + 400, 200, 0, 4 + 900 + 1]


# The handler steps over what trapped, and leaves EL0 for good at an SVC.
def in_el0(assembly, spsr=0, step=4):
    return f'''
        adr x0, 7f
        msr elr_el1, x0
        write_register spsr_el1, {spsr}
        eret
    7:  {assembly}
        .balign 4
    trap_handler
        mrs x15, esr_el1
        ubfx x15, x15, 26, 6
        orr x15, x15, 4
        cmp x15, 0x15
        b.eq 8f
        mrs x15, elr_el1
        add x15, x15, {step}
        msr elr_el1, x15
        eret
    8:
    '''


@pytest.mark.parametrize('instruction', [
    'udf 0', 'brk 0', 'mrs x0, sctlr_el1', 'mrs x0, pmccntr_el0',
    'mrs x0, ctr_el0', 'msr daifset, 2', 'fmov d0, x0', 'wfi', 'hvc 0',
    'ldxr x0, [x1]'])
def test_an_instruction_that_traps_is_not_counted(instruction):
    assert bare_results(ARCH, '''
        mrs x0, sctlr_el1
        bic x0, x0, 1 << 16
        bic x0, x0, 1 << 15
        msr sctlr_el1, x0
        mov x1, 1
    ''' + count([INSTRUCTIONS | NOT_EL1, EXCEPTION_RETURNS],
                in_el0(f'filler\n{instruction}\nfiller\nfiller\nsvc 0'))
    ) == [4, 2]


A32 = [0xe3a00005,  # mov r0, #5
       0xeb000002,  # 1: bl 2f
       0xe2500001,  # subs r0, r0, #1
       0x1afffffc,  # bne 1b
       0xef000000,  # svc 0
       0xe12fff1e]  # 2: bx lr
T32 = [0x2005, 0xf000, 0xf803, 0x3801, 0xd1fb, 0xdf00, 0x4770]


@pytest.mark.parametrize('code, spsr', [
    ('.word ' + ','.join(map(str, A32)), 0x10),
    ('.hword ' + ','.join(map(str, T32)), 0x30)], ids=['a32', 't32'])
def test_aarch32(code, spsr):
    events = [INSTRUCTIONS, BRANCHES, TAKEN, IMMEDIATE, RETURNS]
    assert bare_results(ARCH, count([event | NOT_EL1 for event in events],
                                    in_el0(code, spsr))) == [22, 15, 14, 10, 5]


def test_levels_are_filtered():
    user, kernel, both, neither = bare_results(ARCH, count(
        [INSTRUCTIONS | bits for bits in (NOT_EL1, NOT_EL0, 0,
                                          NOT_EL0 | NOT_EL1)],
        in_el0('set_laps 1000\n1: lap 1b\nsvc 0')))
    assert (user, both, neither) == (2003, user + kernel, 0) and kernel


def test_el2_counts_only_when_asked_to():
    assert bare_results(
        ARCH, count([INSTRUCTIONS, INSTRUCTIONS | EL2_TOO], 'filler'),
        '-machine', 'virtualization=on') == [0, 2]


def test_secure_state_counts_only_when_allowed():
    assert bare_results(
        ARCH, count([INSTRUCTIONS], 'filler') +
        f'write_register mdcr_el3, {1 << 17}\n' +
        count([INSTRUCTIONS], 'filler'), '-machine', 'secure=on') == [0, 2]


@pytest.mark.parametrize('counter, bit', [('pmevcntr0_el0', 1),
                                          ('pmccntr_el0', CYCLE_COUNTER)])
@pytest.mark.parametrize('period', [1, 2, 37])
def test_the_interrupt_has_no_skid(counter, bit, period):
    assert bare_results(ARCH, f'''
        enable_ppi 7
        write_register pmintenset_el1, {bit}
        write_register {counter}, {2 ** 32 - period}
    ''' + count([INSTRUCTIONS], 'begin:\n' + 'filler\n' * 60) + '''
        done
    trap_handler
        mrs x0, elr_el1
        adr x1, begin
        sub x0, x0, x1
        report x0
        report_register pmovsclr_el0
    ''') == [4 * period, bit]


IPI, OVERFLOW = 1, 23
REDISTRIBUTOR = 0x080a0000
PRIVATE_INTERRUPTS = REDISTRIBUTOR + 0x10000


def first_of_an_ipi_and_an_overflow(gic, priority, cpu=''):
    """The IPI's priority is 0, the highest. The CPU keeps both masked."""
    both = 1 << IPI | 1 << OVERFLOW
    enable = {2: f'''
        write_word GIC_DISTRIBUTOR, 1
        write_word (GIC_DISTRIBUTOR + 0x100), {both}
        write_word (GIC_DISTRIBUTOR + 0x414), {priority << 24}
        write_word (GIC_CPU + 4), 0xff
        write_word GIC_CPU, 1
        write_word (GIC_DISTRIBUTOR + 0xf00), {2 << 24 | IPI}
    ''', 3: f'''
        write_word GIC_DISTRIBUTOR, 2
        write_word {REDISTRIBUTOR + 0x14}, 0
        write_word {PRIVATE_INTERRUPTS + 0x80}, {both}
        write_word {PRIVATE_INTERRUPTS + 0x100}, {both}
        write_word {PRIVATE_INTERRUPTS + 0x414}, {priority << 24}
        write_register icc_pmr_el1, 0xff
        write_register icc_igrpen1_el1, 1
        write_register icc_sgi1r_el1, {IPI << 24 | 1}
    '''}
    acknowledge = {2: 'report_word (GIC_CPU + 0xc)',
                   3: 'report_register icc_iar1_el1'}
    first, = bare_results(ARCH, enable[gic] + '''
        write_register pmcr_el0, 1
        write_register pmintenset_el1, 1
        write_register pmovsset_el0, 1
    ''' + acknowledge[gic], '-machine', f'gic-version={gic}', cpu=cpu)
    return first


@pytest.mark.parametrize('gic', [2, 3])
def test_an_overflow_goes_first_among_interrupts_of_its_priority(gic):
    assert first_of_an_ipi_and_an_overflow(gic, 0) == OVERFLOW
    assert first_of_an_ipi_and_an_overflow(gic, 0x80) == IPI
    assert first_of_an_ipi_and_an_overflow(gic, 0, 'exact-pmu=off') == IPI


def test_a_chained_pair_is_64_bits_wide():
    assert bare_results(
        ARCH, f'write_register pmevcntr0_el0, {2 ** 32 - 5}\n'
        f'write_register pmevcntr2_el0, {2 ** 32 - 1}\n' +
        count([INSTRUCTIONS, CHAIN, SW_INCR, CHAIN],
              'write_register pmswinc_el0, 4\nfiller')) == [2, 1, 0, 1]


@pytest.mark.parametrize('pmcr, overflows', [(0x01, 1), (0x81, 0)])
def test_long_counters(pmcr, overflows):
    assert bare_results(
        ARCH, f'write_register pmevcntr0_el0, {2 ** 32 - 1}\n' +
        count([INSTRUCTIONS], 'filler', pmcr) + 'report_register pmovsclr_el0',
        '-cpu', 'max,exact-pmu=on') == [2 ** 32 + 1, overflows]


def test_the_divider_loses_no_cycle_between_reads():
    assert bare_results(
        ARCH, count([], 'set_laps 6400\n1: mrs x0, pmccntr_el0\nlap 1b', 0x9) +
        'report_register pmccntr_el0') == [300]


def test_counts_and_overflow_survive_migration_but_not_reset():
    loop = 'set_laps 1000\n1: lap 1b\n'
    # Only EL0 counts, and the wait at the checkpoint is in EL1.
    with BareMetal(ARCH, f'''
        report_register pmevcntr0_el0
        write_register pmevcntr0_el0, {2 ** 32 - 3000}
        mov x21, 0
    ''' + count([INSTRUCTIONS | NOT_EL1], '5:' + in_el0(loop + 'svc 0') + '''
        cbnz x21, 6f
        mov x21, 1
        checkpoint
        b 5b
    6:''') + 'report_register pmovsclr_el0') as machine:
        assert machine.results() == [0]
        machine.migrate()
        assert machine.results() == [2 * 2003 - 3000, 1]
        machine.reset()
        assert machine.results() == [0]


def test_counters_that_have_wrapped_migrate():
    with BareMetal(ARCH, ''.join(
            f'write_register pmevcntr{n}_el0, {2 ** 32 - 1}\n' for n in (0, 1)
    ) + count([INSTRUCTIONS, SW_INCR], 'write_register pmswinc_el0, 2') +
            'checkpoint\nreport_register pmevcntr0_el0') as machine:
        assert machine.results() == [5, 0]
        machine.migrate()
        assert machine.results() == [5]
        assert [counter['value'] for counter in
                machine.qmp('query-pmu')[0]['counters'][:2]] == [5, 0]
