# SPDX-License-Identifier: GPL-2.0-or-later
"""What ETMv4 and ETE trace on bare metal, as OpenCSD decodes it."""

import itertools
import random
import re

import pytest

from harness.bare_metal import plugin_path
from harness.coresight import (
    BUFFER, ETR, OPEN_LINKS, RWP, TRBPTR, TRFCR, TraceMachine, allow,
    program_unit, report, report_unit, start_etr, start_trbe, start_unit,
    stop_tmc, stop_unit, strobing)
from harness.opencsd import ETE_REGISTERS, ETM_REGISTERS, cycle_counts

pytestmark = pytest.mark.parametrize('kind', ['etm', 'ete'])

BROADCAST, CONTEXT_ID, TIMESTAMPS = 0x8, 0x40, 0x800
CYCLE_COUNTS, RETURN_STACK = 0x10, 0x1000
EXCLUDE_EL0, EXCLUDE_EL1 = 1 << 20, 1 << 21

FUNCTIONS = ''.join(f'{name}: filler\nfiller\nret\n' for name in 'abcde')
CALLS = 'set_laps 3\n1:\nbl a\nbl b\nbl c\nbl d\nlap 1b'


def tracing(kind, assembly, *arguments, rest=FUNCTIONS, **registers):
    if kind == 'ete':
        start, stop = start_trbe(), f'report_register {TRBPTR}'
    else:
        start = OPEN_LINKS + start_etr()
        stop = stop_tmc(ETR) + report(ETR, RWP)
    return TraceMachine(
        kind, start + start_unit(kind, **registers) +
        allow(f'begin:\n{assembly}\nend:') + stop_unit(kind) +
        f'{stop}\ndone\n{rest}', *arguments)


def listing_of(machine, config=0):
    end = machine.results()[-1]
    return machine.decode(machine.memory(BUFFER, end - BUFFER),
                          TRCCONFIGR=config)


def functions_in(machine, listing):
    """A letter for each function that was entered, in order."""
    names = {machine.symbols[name]: name for name in 'abcd'}
    return ''.join(names.get(address, '') for address in listing.instructions)


def test_the_id_registers_are_those_given_to_the_decoder(kind):
    names = 'IDR0', 'IDR1', 'IDR2'
    expected = ETE_REGISTERS if kind == 'ete' else ETM_REGISTERS
    with TraceMachine(kind, report_unit(kind, *names)) as machine:
        assert machine.results() == [expected[f'TRC{name}'] for name in names]


def random_walk(seed):
    """Blocks at all distances, and the order in which they will run."""
    generator = random.Random(seed)
    order = list(range(300))
    generator.shuffle(order)
    blocks, path = {}, []
    for block, successor in zip(order, [*order[1:], 'back']):
        skips = generator.choice([0, 0, 1, 2, 3, 7, 70])
        laps = generator.choice([1, 1, 2, 4, 5, 23, 24, 25, 26, 64, 65, 200])
        leave = generator.choice([
            ['b {}'], ['cbz xzr, {}'], ['adr x10, {}', 'br x10'],
            ['adr x10, {}', 'ret x10'], ['isb', 'bl {}']])
        blocks[block] = '\n'.join([
            f'block{block}:', *['cbnz xzr, .'] * skips, f'mov LAPS, {laps}',
            '1: lap 1b', *leave, f'.skip {generator.choice([0, 8, 3000])}',
        ]).format(f'block{successor}')
        path += [(block, n) for n in [
            *range(skips + 1), *[skips + 1, skips + 2] * laps,
            *range(skips + 3, skips + 3 + len(leave))]]
    return '\n'.join(text for _, text in sorted(blocks.items())), path


@pytest.mark.parametrize('seed, config, period, arguments', [
    (0, 0, 0, ()), (1, BROADCAST, 8, ()),
    (2, TIMESTAMPS | CONTEXT_ID, 8, ('-icount', 'shift=0')),
    (3, 0, 8, ('-accel', 'tcg,one-insn-per-tb=on')),
    (4, CYCLE_COUNTS | RETURN_STACK | TIMESTAMPS, 8, ())])
def test_a_random_walk_decodes_exactly(kind, seed, config, period, arguments):
    blocks, path = random_walk(seed)
    with tracing(kind, f'b block{path[0][0]}\nblockback:', *arguments,
                 rest=blocks, CONFIGR=config, SYNCPR=period) as machine:
        listing = listing_of(machine, config)
        symbols = machine.symbols
    assert listing.instructions == [
        symbols['begin'],
        *(symbols[f'block{block}'] + 4 * n for block, n in path),
        symbols['end']]
    assert (listing.packets.count('I_ASYNC') > 1) == bool(period)
    assert listing.packets.count('I_TRACE_ON') == 1


def count_addresses(listing):
    return sum(name.startswith('I_ADDR') for name in listing.packets)


@pytest.mark.parametrize('registers, direct_branches', [
    ({}, 0),
    ({'CONFIGR': BROADCAST}, 3 * 4 + 2 + 1),
    ({'CONFIGR': BROADCAST, 'BBCTLR': 0x101, 'ACVR0': 'begin', 'ACVR1': 'end'},
     3 * 4 + 2),
    ({'CONFIGR': BROADCAST, 'BBCTLR': 0x001, 'ACVR0': 'begin', 'ACVR1': 'end'},
     1),
], ids=['off', 'everywhere', 'inside', 'outside'])
def test_branch_broadcast(kind, registers, direct_branches):
    with tracing(kind, CALLS, **registers) as machine:
        listing = listing_of(machine, registers.get('CONFIGR', 0))
        assert functions_in(machine, listing) == 'abcd' * 3
    assert count_addresses(listing) == 1 + 3 * 4 + direct_branches


# Selectors 2 and 3 are `b` and `d`, and 4 is for the states that are traced.
SEQUENCER = {'RSCTLR2': 0x40001, 'ACVR0': 'b', 'RSCTLR3': 0x40002,
             'ACVR1': 'd', 'VICTLR': 0x204}


@pytest.mark.parametrize('registers, expected', [
    ({'VIIECTLR': 0x1, 'ACVR0': 'b', 'ACVR1': 'c'}, 'bbb'),
    ({'VIIECTLR': 0x9, 'ACVR0': 'a', 'ACVR1': 'b', 'ACVR6': 'd',
      'ACVR7': 'e'}, 'adadad'),
    ({'VIIECTLR': 0x20000, 'ACVR2': 'b', 'ACVR3': 'd'}, 'adadad'),
    ({'VIIECTLR': 0x20001, 'ACVR0': 'a', 'ACVR1': 'd', 'ACVR2': 'b',
      'ACVR3': 'c'}, 'acacac'),
    ({'VIIECTLR': 0x1, 'ACVR0': 'a', 'ACVR1': 'e', 'ACATR0': 1 << 13}, ''),
    ({'VICTLR': 0x001, 'VISSCTLR': 0x20001, 'ACVR0': 'b', 'ACVR1': 'c'},
     'bcbcbc'),
    ({'VISSCTLR': 0x20001, 'ACVR0': 'd', 'ACVR1': 'a'}, 'adadad'),
    ({'VICTLR': 0x202, 'RSCTLR2': 0x150001, 'ACVR0': 'a', 'ACVR1': 'c'},
     'cdcdcd'),
    # Once the counter has seen `a` twice.
    ({'VICTLR': 0x203, 'RSCTLR2': 0x40001, 'ACVR0': 'a', 'CNTCTLR': 2,
      'CNTVR': 2, 'RSCTLR3': 0x20001}, 'abcdabcd'),
    ({'VICTLR': 0x200}, ''),
    # The second counter counts the first one's laps, each of two `a`.
    ({'VICTLR': 0x203, 'RSCTLR2': 0x40001, 'ACVR0': 'a', 'CNTCTLR': 0x10002,
      'CNTRLDVR': 1, 'CNTCTLR1': 0x20000, 'CNTVR1': 2, 'RSCTLR3': 0x20002},
     'abcd'),
    # The sequencer is in state 1 from `b` on, and `d` takes it back.
    ({**SEQUENCER, 'SEQEVR0': 0x0302, 'RSCTLR4': 0x20020}, 'bcbcbc'),
    # `b` leads on to state 1, and `d` through 2 to 3.
    ({**SEQUENCER, 'SEQEVR0': 2, 'SEQEVR1': 3, 'SEQEVR2': 3,
      'RSCTLR4': 0x20080}, 'dabcdabcd'),
    ({**SEQUENCER, 'SEQSTR': 2, 'SEQRSTEVR': 3, 'RSCTLR4': 0x20040}, 'abc'),
], ids=['include', 'include-two', 'exclude', 'include-and-exclude',
        'other-level', 'start-stop', 'stop-start', 'inverted-selector',
        'counter', 'never', 'chained-counters', 'sequencer-there-and-back',
        'sequencer-two-steps', 'sequencer-reset'])
def test_filters(kind, registers, expected):
    with tracing(kind, CALLS, **registers) as machine:
        assert functions_in(machine, listing_of(machine)) == expected


TO_EL0_AND_BACK = '''
    adr x0, user
    msr elr_el1, x0
    msr spsr_el1, xzr
    eret
user:
    filler
    svc 0
faulting:
    illegal
    filler
    brk 0
user_end:
back:
'''
HANDLER = '''
trap_handler
    mrs x0, esr_el1
    ubfx x0, x0, 26, 6
    cmp x0, 0x3c
    b.eq back
    cbnz x0, 1f
    mrs x0, elr_el1
    add x0, x0, 4
    msr elr_el1, x0
1:  eret
'''


@pytest.mark.parametrize('exclude', [0, EXCLUDE_EL0, EXCLUDE_EL1])
def test_exceptions_and_levels(kind, exclude):
    with tracing(kind, TO_EL0_AND_BACK, rest=HANDLER,
                 VICTLR=0x201 | exclude) as machine:
        listing = listing_of(machine)
        filler, svc, illegal, second, brk = user = machine.addresses(
            'user', 'user_end')
        entries = listing.instructions.count(machine.symbols['trap'])

    in_el0, in_el1 = exclude != EXCLUDE_EL0, exclude != EXCLUDE_EL1
    assert [address for address in listing.instructions
            if address in user] == [filler, svc, second] * in_el0
    assert entries == 3 * in_el1
    assert [tuple(int(n, 16) for n in re.findall(r'0x\w+', text))
            for text in listing.details('EXCEPTION')] == [
        (illegal, 2), (illegal, 3), (brk, 6)] * in_el0
    assert listing.packets.count('I_EXCEPT_RTN') == (
        3 * (in_el1 and kind == 'etm'))
    levels = re.findall(r'EL(\d)N', ''.join(listing.details('PE_CONTEXT')))
    assert ''.join(levels) == {0: '1010101', EXCLUDE_EL0: '1111',
                               EXCLUDE_EL1: '000'}[exclude]


def test_trfcr_prohibits_a_level(kind):
    with tracing(kind, f'write_register {TRFCR}, 2\n{TO_EL0_AND_BACK}',
                 rest=HANDLER) as machine:
        traced = listing_of(machine).instructions
        assert not set(machine.addresses('user', 'user_end')) & set(traced)
        assert traced.count(machine.symbols['trap']) == 3


def test_the_context_id_changes_at_the_next_waypoint(kind):
    with tracing(kind, ''.join(
            f'write_register contextidr_el1, {n}\nisb\nbl {name}\n'
            for n, name in [(7, 'a'), (7, 'b'), (0x12345678, 'c')]),
            CONFIGR=CONTEXT_ID) as machine:
        listing = listing_of(machine, CONTEXT_ID)
        names = {machine.symbols[name]: name for name in 'abc'}
    story = [re.search(r'CTXTID=(\w+)', text)[1] if element == 'PE_CONTEXT'
             else names.get(int(re.search(r'range=(\w+)', text)[1], 16))
             for element, text in listing.elements
             if element in ('PE_CONTEXT', 'INSTR_RANGE')]
    assert [*filter(None, story)] == ['0x0', '0x7', 'a', 'b', '0x12345678',
                                      'c']


def test_timestamps_are_the_virtual_counter(kind):
    with tracing(kind, 'mrs x0, cntvct_el0\nset_laps 20000\n1: lap 1b\n'
                 f'msr {TRFCR}, xzr\nmrs x1, cntvct_el0\nreport x0\nreport x1',
                 CONFIGR=TIMESTAMPS, TSCTLR=2, RSCTLR2=0x20001,
                 CNTCTLR=0x10001, CNTRLDVR=9999, CNTVR=9999) as machine:
        before, after, end = machine.results()
        listing = machine.decode(machine.memory(BUFFER, end - BUFFER),
                                 TRCCONFIGR=TIMESTAMPS)
    start, *stamps = [int(value, 16) for value in re.findall(
        r'I_TIMESTAMP .*= (\w+)', listing.text)]
    # 40,000 cycles, and one every 10,000.
    assert len(stamps) == 4
    assert 0 < start <= before <= stamps[0] and stamps[-1] <= after
    assert all(a <= b for a, b in itertools.pairwise(stamps))


def test_an_event_leaves_a_packet(kind):
    with tracing(kind, CALLS, EVENTCTL0R=2, EVENTCTL1R=1, RSCTLR2=0x40001,
                 ACVR0='c') as machine:
        assert listing_of(machine).packets.count('I_EVENT') == 3


def test_a_running_unit_ignores_programming(kind):
    with tracing(kind, program_unit(kind, VICTLR=0) + CALLS) as machine:
        assert functions_in(machine, listing_of(machine)) == 'abcd' * 3
        assert "isn't idle" in machine.log()


def test_trace_goes_on_after_migration(kind):
    with tracing(kind, f'{CALLS}\ncheckpoint\n{CALLS}', VIIECTLR=1, ACVR0='a',
                 ACVR1='e') as machine:
        machine.results()
        machine.migrate()
        assert functions_in(machine, listing_of(machine)) == 'abcd' * 6


def walk(kind, seed, *arguments, **registers):
    blocks, path = random_walk(seed)
    with tracing(kind, f'b block{path[0][0]}\nblockback:', *arguments,
                 rest=blocks, **registers) as machine:
        return listing_of(machine, registers.get('CONFIGR', 0))


def counts_of(runs, threshold):
    """A count follows the first waypoint at which there are enough."""
    counts, cycles = [], 0
    for run in runs:
        cycles += len(run)
        if cycles >= threshold:
            counts.append(cycles)
            cycles = 0
    return counts


@pytest.mark.parametrize('threshold', [1, 7, 256, 4095])
def test_each_cycle_count_is_that_of_its_instructions(kind, threshold):
    listing = walk(kind, threshold, CONFIGR=CYCLE_COUNTS, CCCTLR=threshold,
                   SYNCPR=8)
    assert len(listing.instructions) > 15_000
    assert cycle_counts(listing.text) == counts_of(listing.runs, threshold)


@pytest.mark.parametrize('registers', [
    {}, {'VIIECTLR': 1, 'ACVR0': 'a', 'ACVR1': 'b'},
    {'VICTLR': 0x201 | EXCLUDE_EL1}], ids=['all', 'filtered', 'el0'])
def test_cycle_counts_leave_out_what_is_not_traced(kind, registers):
    with tracing(kind, CALLS + TO_EL0_AND_BACK, rest=FUNCTIONS + HANDLER,
                 CONFIGR=CYCLE_COUNTS, CCCTLR=1, **registers) as machine:
        listing = listing_of(machine, CYCLE_COUNTS)
    assert cycle_counts(listing.text) == [*map(len, listing.runs)] != []


def test_cycle_counts_have_each_stall_where_it_happened(kind):
    def reading(register):
        return f'.balign 8; mrs {register}, pmccntr_el0; isb\n'

    laps, memory_cycles = 3000, 200
    model = (f'{plugin_path("aarch64", "perfvm-model")},timing=on,'
             'prefetch=off,l2tlb-cycles=0,walk-cycles=0')
    with tracing(kind, f'''
            write_register pmcntenset_el0, 1 << 31; write_register pmcr_el0, 1
            set POINTER, {BUFFER + (2 << 20)}; set_laps {laps}
            {reading("x0")}
        missing: load; add POINTER, POINTER, 64; b hitting
        hitting: ldr x2, [POINTER, -64]; bl a; lap missing
            {reading("x1")}
        after: sub x3, x1, x0''', '-plugin', model,
                 CONFIGR=CYCLE_COUNTS, CCCTLR=1) as machine:
        listing = listing_of(machine, CYCLE_COUNTS)
        cycles = int(re.search(r'X03=(\w+)', machine.qmp(
            'human-monitor-command',
            **{'command-line': 'info registers'}))[1], 16)
        symbols = machine.symbols
    starts = [run[0] for run in listing.runs]
    counts = cycle_counts(listing.text)

    assert len(counts) == len(starts)
    assert sum(counts[1:starts.index(symbols['after'])]) == cycles
    # The first lap has to fetch its code.
    for label, expected in ('missing', 3 + memory_cycles), ('hitting', 2):
        assert [count for start, count in zip(starts, counts)
                if start == symbols[label]][1:] == [expected] * (laps - 1)


@pytest.mark.parametrize('window, period, extra', [
    (0, 1, {}), (99, 3, {}), (999, 2, {}),
    (37, 11, {'CONFIGR': RETURN_STACK | TIMESTAMPS, 'TSCTLR': 2}),
    (99, 3, {'VIIECTLR': 1, 'ACVR1': 1 << 40})])
def test_strobing_opens_each_window_at_its_cycle(kind, window, period, extra):
    cycles, expected = itertools.count(), []
    for run in walk(kind, window).runs:
        is_open = [next(cycles) // (window + 1) % (period + 1) == period
                   for _ in run]
        expected += run[is_open.index(True):] if any(is_open) else []
    strobed = walk(kind, window, **strobing(window, period), **extra)

    def offsets(addresses):
        """The programs differ in what comes before them."""
        return [address - addresses[0] for address in addresses]

    assert len(expected) > 1000
    assert offsets(strobed.instructions) == offsets(expected)


RECURSION = '''
descend: stp x30, x0, [sp, -16]!; subs x0, x0, 1; b.eq 1f; bl descend
1:  ldp x30, x0, [sp], 16; ret
elsewhere: add x30, x30, 4; ret
'''


@pytest.mark.parametrize('config', [0, BROADCAST])
@pytest.mark.parametrize('assembly, unpredicted', [
    (CALLS, 0), ('mov x0, 15; bl descend', 0), ('mov x0, 40; bl descend', 25),
    ('adr x10, a; blr x10; adr x10, 1f; blr x10; 1: bl b', 2),
    ('bl elsewhere; nop; bl a', 1)],
    ids=['calls', 'deep', 'too-deep', 'indirect', 'elsewhere'])
def test_the_return_stack_saves_addresses(kind, config, assembly, unpredicted):
    listings = []
    for bits in config, config | RETURN_STACK:
        with tracing(kind, f'set x0, {BUFFER}; mov sp, x0\n{assembly}',
                     rest=FUNCTIONS + RECURSION, CONFIGR=bits) as machine:
            listings.append(listing_of(machine, bits))
    without, with_stack = listings
    assert with_stack.instructions == without.instructions != []
    assert count_addresses(with_stack) == (
        count_addresses(without) if config else 1 + unpredicted)


def test_the_return_stack_survives_exceptions(kind):
    traces = []
    for config in 0, RETURN_STACK:
        with tracing(kind, f'bl 2f; b 3f; 2: {TO_EL0_AND_BACK} ret; 3: bl a',
                     rest=FUNCTIONS + HANDLER, CONFIGR=config) as machine:
            traces.append(listing_of(machine, config).instructions)
    assert traces[0] == traces[1] != []


BY_CONTEXT = ''.join(
    f'write_register contextidr_el1, {n}\nisb\nbl {name}\n'
    for n, name in [(7, 'a'), (8, 'b'), (0x1207, 'c'), (7, 'd')])
IN_FUNCTIONS = {'VIIECTLR': 1, 'ACVR0': 'a', 'ACVR1': 'e'}


@pytest.mark.parametrize('registers, expected', [
    ({'VICTLR': 0x202, 'RSCTLR2': 0x60001, 'CIDCVR0': 7}, 'ad'),
    ({'VICTLR': 0x202, 'RSCTLR2': 0x60003, 'CIDCVR0': 7, 'CIDCVR1': 8}, 'abd'),
    ({'VICTLR': 0x202, 'RSCTLR2': 0x60002, 'CIDCVR1': 7, 'CIDCCTLR': 0x200},
     'acd'),
    ({**IN_FUNCTIONS, 'ACATR0': 0x14, 'CIDCVR0': 7, 'CIDCVR1': 8}, 'b'),
    ({**IN_FUNCTIONS, 'ACATR0': 0x0c, 'CIDCVR0': 7, 'VMIDCVR0': 0}, 'ad'),
    ({**IN_FUNCTIONS, 'ACATR0': 0x0c, 'CIDCVR0': 7, 'VMIDCVR0': 1}, ''),
    ({'VICTLR': 0x202, 'RSCTLR2': 0x70002, 'VMIDCVR0': 1}, 'abcd'),
], ids=['one', 'either', 'masked', 'in-a-range', 'and-vmid', 'other-vmid',
        'vmid'])
def test_context_comparators(kind, registers, expected):
    with tracing(kind, f'checkpoint\n{BY_CONTEXT}', **registers) as machine:
        machine.results()
        machine.migrate()
        assert functions_in(machine, listing_of(machine)) == expected
