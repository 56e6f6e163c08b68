# SPDX-License-Identifier: GPL-2.0-or-later
"""Arm's branch record buffer, on bare metal."""

from typing import NamedTuple, Optional

import pytest

from harness import brbe, opencsd
from harness.bare_metal import BareMetal, bare_results, plugin_path
from harness.brbe import STOP, report_records, start

JUMP, INDIRECT, CALL, INDIRECT_CALL, RETURN, ERET, CONDITIONAL = (
    0, 1, 2, 3, 5, 7, 8)
SYSTEM_CALL = 0x22


class Record(NamedTuple):
    kind: int
    source: Optional[str]
    target: Optional[str]
    el: int = 1
    cycles: Optional[int] = None


def decode(values, symbols):
    """The valid records, the oldest first, with labels for addresses."""
    names = {address: name for name, address in symbols.items()}
    records = []
    for info, source, target in zip(*[iter(values)] * 3):
        mantissa, exponent = info >> 32 & 0xff, info >> 40 & 0x3f
        cycles = (mantissa + 256) << exponent - 1 if exponent else mantissa
        records += [Record(info >> 8 & 0x3f, names.get(source, source or None),
                           names.get(target, target or None), info >> 6 & 3,
                           None if info >> 46 else cycles)] * bool(info & 3)
        assert (bool(source), bool(target)) == (bool(info & 2), bool(info & 1))
    return records[::-1]


def records_of(assembly, *arguments, rest=''):
    with BareMetal('aarch64', f'{assembly}\n{STOP}{report_records()}done\n'
                   f'{rest}', *arguments, cpu='brbe=on') as machine:
        values = machine.results()
        if 'checkpoint' in assembly:
            machine.migrate()
            values = machine.results()
        return decode(values, opencsd.symbols(machine.dir / 'test'))


EACH_KIND = '''
    adr x10, t2; adr x11, t5; cbnz xzr, .
s1: b t1; nop
t1: isb
s2: br x10; nop
t2: filler
s3: bl t3
t4: filler; filler
s5: blr x11
t6: filler
s7: cbz xzr, t7; nop
t7:
'''
CALLEES = 't3: filler; s4: ret; t5: filler; s6: ret'
KINDS = [JUMP, INDIRECT, CALL, RETURN, INDIRECT_CALL, RETURN, CONDITIONAL]
RECORDS = [Record(kind, f's{n}', f't{n}') for n, kind in enumerate(KINDS, 1)]


@pytest.mark.parametrize('kinds, expected', [
    (brbe.ALL_KINDS, KINDS), (1 << 17, [JUMP]), (1 << 18, [INDIRECT]),
    (1 << 19, [RETURN]), (1 << 20, [INDIRECT_CALL]), (1 << 21, [CALL]),
    (1 << 22, [CONDITIONAL]), (brbe.INVERT | 0x1f << 18, [JUMP]), (0, []),
    (brbe.ALL_KINDS | brbe.PAUSED, [])])
def test_the_filter(kinds, expected):
    assert records_of(start(kinds=kinds) + EACH_KIND, rest=CALLEES) == [
        record for record in RECORDS if record.kind in expected]


def test_cycles_are_those_since_the_record_before():
    records = records_of(start(brbe.EL1 | brbe.CYCLES) + EACH_KIND,
                         rest=CALLEES)
    assert [record.cycles for record in records] == [None, 2, 2, 2, 3, 2, 2]


@pytest.mark.parametrize('laps, cycles', [
    (100, 203), (2046, 4088), (600_000, 511 << 62)])
def test_cycles_span_branches_that_are_left_out(laps, cycles):
    records = records_of(start(brbe.EL1 | brbe.CYCLES, 1 << 17) +
                         f'b 1f; 1: set_laps {laps}; 2: lap 2b; b 3f; 3:')
    assert [record.cycles for record in records] == [None, cycles]


def test_cycles_include_stalls():
    model = (f'{plugin_path("aarch64", "perfvm-model")},timing=on,'
             'prefetch=off,l2tlb-cycles=0,walk-cycles=0')
    records = records_of(start(brbe.EL1 | brbe.CYCLES) + '''
        set POINTER, 0x41000000; set_laps 5000
    1:  load; add POINTER, POINTER, 64; lap 1b''', '-plugin', model)
    assert [record.cycles for record in records] == [204] * brbe.DEPTH


@pytest.mark.parametrize('control, expected', [
    (brbe.EL0 | brbe.EL1 | brbe.RETURNS | brbe.EXCEPTIONS,
     [(ERET, 'down', 'user', 0), (JUMP, 'user', 'call', 0),
      (SYSTEM_CALL, 'after', 'vector', 1), (JUMP, 'vector', 'dispatch', 1)]),
    (brbe.EL1 | brbe.RETURNS | brbe.EXCEPTIONS,
     [(ERET, 'down', None, 0), (SYSTEM_CALL, None, 'vector', 1),
      (JUMP, 'vector', 'dispatch', 1)]),
    (brbe.EL0 | brbe.RETURNS | brbe.EXCEPTIONS,
     [(ERET, None, 'user', 0), (JUMP, 'user', 'call', 0),
      (SYSTEM_CALL, 'after', None, 0)]),
    (brbe.EL0, [(JUMP, 'user', 'call', 0)])],
    ids=['both', 'el1', 'el0', 'no-crossings'])
def test_exceptions_and_levels(control, expected):
    assert records_of(start(control, 1 << 17) + '''
        adr x0, user; msr elr_el1, x0; msr spsr_el1, xzr
    down: eret
    user: b call
    call: svc 0
    after: nop
        trap_handler
        .set vector, vectors + 0x400''') == [
        Record(*fields) for fields in expected]


@pytest.mark.parametrize('freezes', [True, False])
def test_an_overflow_freezes_it_at_the_very_branch(freezes):
    jumps = ''.join(f'j{n}: b j{n + 1}\n' for n in range(100))
    records = records_of(
        start(brbe.EL1 | brbe.FREEZE * freezes) + f'''
        write_register pmevtyper0_el0, 8; write_register pmevcntr0_el0, -50
        write_register pmcntenset_el0, 1; write_register pmcr_el0, 1
        {jumps} j100:''')
    last = 50 if freezes else 100
    assert [record.target for record in records] == [
        f'j{n + 1}' for n in range(last - brbe.DEPTH, last)]


def test_invalidation_and_injection():
    injection = ''.join(f'write_register {name}, {value}\n' for name, value in
                        zip(brbe.INJECTED, (0x4000_0000_0543, 0x10, 0x20)))
    assert records_of(start() + EACH_KIND + brbe.INVALIDATE + injection +
                      brbe.INJECT, rest=CALLEES) == [
        Record(RETURN, 0x10, 0x20)]


def test_recording_goes_on_after_migration():
    assert [record.target for record in records_of(
        start(kinds=1 << 17) + 'b early; early: checkpoint; b late; late:')
    ] == ['early', 'late']


@pytest.mark.parametrize('cpu, version', [
    ('', 0), ('brbe=on', 1), ('brbe=on,exact-pmu=off', 0)])
def test_it_is_there_only_when_asked_for(cpu, version):
    features, = bare_results('aarch64', 'report_register id_aa64dfr0_el1',
                             cpu=cpu)
    assert features >> 52 & 15 == version
