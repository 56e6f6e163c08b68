# SPDX-License-Identifier: GPL-2.0-or-later
"""The trace buffer that goes with ETE, on bare metal."""

import pytest

from harness.coresight import (
    BUFFER, PAGE, RAM_END, TRBLIMITR, TRBPTR, TRBSR, TRBTRG, TRFCR,
    TraceMachine, allow, start_trbe, start_unit, stop_unit, write)

FILL, WRAP_MODE, CIRCULAR = 0, 1, 3
STOP_ON_TRIGGER, IRQ_ON_TRIGGER, IGNORE_TRIGGER = 0, 1, 3
STOPPED, EXTERNAL = 1 << 17, 1 << 18
WRAP, TRIGGERED, IRQ = 1 << 20, 1 << 21, 1 << 22
ABORT = 0x24 << 26 | STOPPED | IRQ
FILLED = STOPPED | WRAP | IRQ | 1

UART, GIC_PENDING = 0x09000000, 0x08000200
TABLES, VIRTUAL = 0x42000000, 0x80000000
STATE = f'report_register {TRBSR}\nreport_register {TRBPTR}\n'
IRQ_LINE = f'report_word {GIC_PENDING}\n'
PPI_15 = 1 << 31

# A lap yields four bytes.
WORK = '''
    adr x10, leaf
1:  blr x10
    lap 1b
    b 2f
leaf:
    ret
2:
'''


def work(laps):
    return allow(f'set_laps {laps}\n{WORK}')


def machine_for(assembly, **registers):
    return TraceMachine('ete', start_unit('ete', **registers) + assembly)


def laps_in(machine, trace):
    return machine.decode(trace).instructions.count(machine.symbols['leaf'])


def map_pages(*descriptors):
    """Map devices and RAM flat, and these pages from VIRTUAL on."""
    block, pointer = 0x401, 3
    return (write(TABLES, (0, block), (8, 0x40000000 | block),
                  (16, TABLES + PAGE | pointer),
                  (PAGE, TABLES + 2 * PAGE | pointer),
                  *((2 * PAGE + 8 * n, descriptor)
                    for n, descriptor in enumerate(descriptors))) + f'''
        write_register mair_el1, 0xff
        write_register tcr_el1, 0x800020
        write_register ttbr0_el1, {TABLES}
        mrs x0, sctlr_el1
        orr x0, x0, 1
        msr sctlr_el1, x0
        isb
    ''')


def page(address, read_only=False):
    return address | 0x403 | read_only << 7


@pytest.mark.parametrize('mode, status', [
    (FILL, FILLED), (WRAP_MODE, WRAP | IRQ), (CIRCULAR, WRAP)])
def test_modes(mode, status):
    with machine_for(start_trbe(size=PAGE, fill_mode=mode) + work(1500) +
                     STATE + IRQ_LINE + f'msr {TRBLIMITR}, xzr\n'
                     f'msr {TRBSR}, xzr\n' + IRQ_LINE) as machine:
        found, pointer, line, cleared = machine.results()
        assert (found, line, cleared) == (status, PPI_15 * bool(status & IRQ),
                                          0)
        assert (pointer == BUFFER) == (mode == FILL)
        assert machine.memory(BUFFER + PAGE, PAGE) == bytes(PAGE)


def test_buffers_that_a_handler_chains_lose_nothing():
    handler = f'''
            done
        trap_handler
            mrs x0, {TRFCR}
            msr {TRFCR}, xzr
            mrs x1, {TRBLIMITR}
            msr {TRBLIMITR}, xzr
            and x2, x1, -{PAGE}
            msr s3_0_c9_c11_2, x2
            msr {TRBPTR}, x2
            msr {TRBSR}, xzr
            add x1, x1, {PAGE}
            msr {TRBLIMITR}, x1
            msr {TRFCR}, x0
            isb
            eret
    '''
    with machine_for(start_trbe(size=PAGE) + 'enable_ppi 15\n' + work(10000) +
                     stop_unit('ete') + STATE + handler) as machine:
        status, end = machine.results()
        assert status == 0 and end > BUFFER + 9 * PAGE
        # Each buffer is decoded by itself, as perf does.
        assert sum(laps_in(machine, machine.memory(start,
                                                   min(PAGE, end - start)))
                   for start in range(BUFFER, end, PAGE)) == 10000


def test_a_full_buffer_passes_nothing_on_to_the_next_session():
    with machine_for(start_trbe(size=PAGE) + work(1500) + stop_unit('ete') +
                     start_trbe() + STATE) as machine:
        assert machine.results() == [0, BUFFER]


def test_addresses_are_virtual():
    pages = [BUFFER + 5 * PAGE, BUFFER]
    with machine_for(map_pages(*map(page, pages)) +
                     start_trbe(VIRTUAL, 2 * PAGE) + work(1500) +
                     STATE) as machine:
        status, end = machine.results()
        assert status == 0
        trace = (machine.memory(pages[0], PAGE) +
                 machine.memory(pages[1], end - VIRTUAL - PAGE))
        assert laps_in(machine, trace) == 1500


BAD_BUFFERS = {
    'unmapped': (map_pages(page(BUFFER), 0) + start_trbe(VIRTUAL),
                 ABORT | 0x07, VIRTUAL + PAGE),
    'read-only': (map_pages(page(BUFFER, read_only=True)) +
                  start_trbe(VIRTUAL), ABORT | 0x0f, VIRTUAL),
    'mapped-to-a-device': (map_pages(page(UART)) + start_trbe(VIRTUAL),
                           ABORT | EXTERNAL | 0x10, VIRTUAL),
    'physical': (map_pages(page(BUFFER)) + start_trbe(VIRTUAL, physical=True),
                 ABORT | EXTERNAL | 0x10, VIRTUAL),
    'past-the-end-of-ram': (start_trbe(RAM_END - PAGE),
                            ABORT | EXTERNAL | 0x10, RAM_END),
    'zero-size': (start_trbe(size=0), ABORT, BUFFER),
    'zero-size-circular': (start_trbe(size=0, fill_mode=CIRCULAR), ABORT,
                           BUFFER),
}


@pytest.mark.parametrize('name', BAD_BUFFERS)
def test_a_bad_buffer_stops_collection_and_harms_nothing(name):
    start, status, pointer = BAD_BUFFERS[name]
    # An exception, or a byte that reached the UART, would spoil the results.
    with machine_for(start + work(1500) + STATE + IRQ_LINE + start_trbe() +
                     allow('nop') + STATE) as machine:
        *bad, good, end = machine.results()
        assert bad == [status, pointer, PPI_15]
        assert good == 0 and end > BUFFER
        assert 'trbe: the pointer' in machine.log()


@pytest.mark.parametrize('mode, status', [
    (STOP_ON_TRIGGER, TRIGGERED | STOPPED | IRQ | 2),
    (IRQ_ON_TRIGGER, TRIGGERED | IRQ), (IGNORE_TRIGGER, TRIGGERED)])
def test_triggers(mode, status):
    with machine_for(f'write_register {TRBTRG}, 1000\n' +
                     start_trbe(trigger_mode=mode) + work(1500) + STATE,
                     EVENTCTL0R=2, EVENTCTL1R=1, RSCTLR2=0x40001,
                     ACVR0='leaf') as machine:
        found, pointer = machine.results()
        assert found == status
        assert (1000 < pointer - BUFFER < 1100) == (mode == STOP_ON_TRIGGER)


def test_reset_disables_the_buffer():
    state = f'report_register {TRBLIMITR}\n{STATE}{IRQ_LINE}'
    with TraceMachine('ete', f'{state}checkpoint\n' + start_unit('ete') +
                      start_trbe(size=PAGE) + work(1500) + STATE) as machine:
        assert machine.results() == [0] * 4
        assert machine.results() == [FILLED, BUFFER]
        machine.reset()
        assert machine.results() == [0] * 4
