# SPDX-License-Identifier: GPL-2.0-or-later
"""What ETMv4 and ETE trace on bare metal, as OpenCSD decodes it."""

import itertools
import random
import re

import pytest

from harness.coresight import (
    BUFFER, ETR, OPEN_LINKS, RWP, TRBPTR, TRFCR, TraceMachine, allow,
    program_unit, report, report_unit, start_etr, start_trbe, start_unit,
    stop_tmc, stop_unit)
from harness.opencsd import ETE_REGISTERS, ETM_REGISTERS

pytestmark = pytest.mark.parametrize('kind', ['etm', 'ete'])

BROADCAST, CONTEXT_ID, TIMESTAMPS = 0x8, 0x40, 0x800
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
    (3, 0, 8, ('-accel', 'tcg,one-insn-per-tb=on'))])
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
], ids=['include', 'include-two', 'exclude', 'include-and-exclude',
        'other-level', 'start-stop', 'stop-start', 'inverted-selector',
        'counter', 'never'])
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
