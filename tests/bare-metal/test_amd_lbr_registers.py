# SPDX-License-Identifier: GPL-2.0-or-later
"""AMD's branch records, on bare metal."""

import pytest

from harness.amd import (ALL_BITS, BRANCHES, EN, INT, NMI_TO_HANDLER, OS,
                         STATUS, STATUS_CLR, machine_with, program_counter,
                         report_msrs, results)

DEBUG_CTL, SELECT, CONFIG, STACK = 0x1d9, 0xc000010e, 0xc000010f, 0xc0010300
FROZEN, VALID = 1 << 58, 1 << 63
START, STOP = f'write_msr {CONFIG}, 0x40\n', f'write_msr {CONFIG}, 0\n'
READ_STACK = report_msrs(*range(STACK, STACK + 32))

# Each branch's label, its target's, and the bits of SELECT that suppress it.
TO_KERNEL, TO_USER, FAR = 1, 2, 1 << 8
BRANCHES_RUN = [
    ('b0', 't0', TO_KERNEL | 1 << 2), ('b1', 't1', TO_KERNEL | 1 << 3),
    ('t1', 'b2', TO_KERNEL | 1 << 5), ('b2', 't1', TO_KERNEL | 1 << 4),
    ('t1', 'b3', TO_KERNEL | 1 << 5), ('b3', 'b4', TO_KERNEL | 1 << 6),
    ('b4', 't4', TO_KERNEL | 1 << 7), ('b5-1', 'b5', TO_USER | FAR),
    ('b5', 'b6', TO_USER | 1 << 7), ('b6', 't6', TO_KERNEL | FAR),
]
PROGRAM = f'''
    handle 0x80, t6
    mov $t1, %esi; mov $b4, %edi
    {START}
    xor %eax, %eax
    jnz t6
b0: jz t0
t1: ret
t0: nop
b1: call t1
b2: call *%esi
b3: jmp *%edi
b4: jmp t4
    nop
t4: enter_user_mode
b5: jmp b6
    nop
b6: int $0x80
t6: {STOP}
'''


def report_labels(branches):
    return ''.join(f'report $({source}); report $({target})\n'
                   for source, target, *_ in reversed(branches))


def check_stack(values, count):
    """The stack, then the labels that it should hold."""
    expected = [address | VALID * (n % 2)
                for n, address in enumerate(values[32:])]
    assert len(expected) == 2 * count
    assert values[:32] == expected + [0] * (32 - 2 * count)


@pytest.mark.parametrize('select', [0, *(1 << bit for bit in range(9)), 0xe5])
def test_each_kind_is_recorded_unless_suppressed(select):
    kept = [branch for branch in BRANCHES_RUN if not branch[2] & select]
    check_stack(results(f'write_msr {SELECT}, {select}\n' + PROGRAM +
                        READ_STACK + report_labels(kept)), len(kept))


@pytest.mark.parametrize('laps', [17, 1024, 1025, 100_000])
def test_the_newest_survive_any_number_of_older_ones(laps):
    branches = [('b0', 't0')] * 15 + [('b1', 't1')]
    check_stack(results(START + f'''
        set_laps {laps}
    t0: dec LAPS
    b0: jnz t0
    b1: jmp t1
    t1: ''' + STOP + READ_STACK + report_labels(branches)), 16)


def test_registers_keep_their_writable_bits():
    registers = DEBUG_CTL, SELECT, CONFIG, STACK + 30, STACK + 31, STACK + 32
    source = ''.join(f'write_msr {msr}, -1\n' for msr in registers)
    assert results(source + report_msrs(*registers)) == [
        0x800, 0x1ff, 0x40, ALL_BITS, ALL_BITS - (1 << 61), 0]
    assert results(source + report_msrs(*registers),
                   cpu='pmu-lbr=off') == [0] * 6


@pytest.mark.parametrize('freeze', [True, False])
def test_an_overflow_freezes_the_stack_before_its_nmi(freeze):
    branches = [('b0', 'b1'), ('b1', 'b2')]
    if not freeze:
        branches += [('b2', 'nmi'), ('nmi', 't3')]
    status, *values = results(
        NMI_TO_HANDLER + f'write_msr {DEBUG_CTL}, {freeze << 11}\n' + START +
        program_counter(0, BRANCHES | EN | OS | INT, -2) + f'''
    b0: jmp b1
    b1: jmp b2
    b2: jmp .
    nmi: jmp t3
    t3: report_msr {STATUS}
        write_msr {STATUS_CLR}, -1
    b4: jmp t4
    t4: ''' + READ_STACK + report_labels(branches + [('b4', 't4')]))
    assert status == FROZEN * freeze | 1
    check_stack(values, len(branches) + 1)


def test_migration_keeps_the_stack_and_goes_on_recording():
    branches = [('b0', 'b1'), ('b2', 't2')]
    # The checkpoint's own branches are conditional.
    source = f'write_msr {SELECT}, 4\n' + START + '''
    b0: jmp b1
    b1: checkpoint
    b2: jmp t2
    t2: ''' + READ_STACK + report_labels(branches)
    with machine_with(source) as machine:
        machine.results()
        machine.migrate()
        check_stack(machine.results(), 2)
