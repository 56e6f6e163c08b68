# SPDX-License-Identifier: GPL-2.0-or-later
"""Funnel, replicator, ETF and ETR, on bare metal."""

import random

import pytest

from harness.bare_metal import refusal
from harness.coresight import (
    AXICTL, BUFFER, CTL, DBAHI, DBALO, EMPTY, ETF, ETM, ETR, FFCR, FULL,
    FUNNEL, LAR, MEMERR, OPEN_LINKS, PAGE, RAM_END, READY, REPLICATOR, RRD,
    RRP, RSZ, RWP, STS, UNIT_REGISTERS, UNLOCK, TraceMachine, allow, report,
    start_etr, start_tmc, start_unit, stop_tmc, write)

UART, FLASH = 0x09000000, 0x04000000
TABLE, COPY = 0x42000000, 0x43000000
LAST, NORMAL, LINK = 1, 2, 3
LBUFLEVEL, CBUFLEVEL, BUFWM = 0x2c, 0x30, 0x34
FORMATTER_EMPTY = 0x8
STOPPED = READY | FORMATTER_EMPTY
SMALL_ETF = '-global', 'coresight-tmc-etf.size=4K'

# A lap yields four bytes.
WORK = '''
work:
    adr x10, leaf
    mov x11, x30
1:  blr x10
    lap 1b
    ret x11
leaf:
    ret
'''


def machine_for(assembly, *arguments):
    return TraceMachine('etm', f'b 9f\n{WORK}\n9:\n{OPEN_LINKS}'
                        f'{start_unit("etm", SYNCPR=8)}{assembly}', *arguments)


def work(laps):
    return allow(f'set_laps {laps}\nbl work')


def laps_in(machine, trace):
    return machine.decode(trace).instructions.count(machine.symbols['leaf'])


def table(address, *entries):
    return write(address, *((4 * n, page >> 8 | kind)
                            for n, (kind, page) in enumerate(entries)))


def copy_etf(destination=COPY):
    """Read RRD until it says that it is empty, and report where that ends."""
    return f'''
        set x0, {ETF + RRD}
        set x1, {destination}
    1:  ldr w2, [x0]
        cmn w2, 1
        b.eq 2f
        str w2, [x1], 4
        b 1b
    2:  report x1
    '''


def test_etf_and_etr_capture_the_same_frames():
    with machine_for(start_etr() + start_tmc(ETF) + report(ETR, STS) +
                     work(5000) + stop_tmc(ETR) + stop_tmc(ETF) +
                     report(ETR, STS, RRP, RWP) + copy_etf() +
                     report(ETF, STS)) as machine:
        running, stopped, start, end, copied, drained = machine.results()
        assert (running, stopped, drained) == (EMPTY, STOPPED, STOPPED | EMPTY)
        assert start == BUFFER and end % 16 == 0
        trace = machine.memory(start, end - start)
        assert machine.memory(COPY, copied - COPY) == trace
        assert laps_in(machine, trace) == 5000
        assert machine.log() == ''


def test_scatter_gather_follows_its_tables():
    pages = [BUFFER + n * PAGE for n in (9, 2, 30, 4)]
    with machine_for(
            table(TABLE, (NORMAL, pages[0]), (NORMAL, pages[1]),
                  (LINK, TABLE + 7 * PAGE)) +
            table(TABLE + 7 * PAGE, (NORMAL, pages[2]), (LAST, pages[3])) +
            start_etr(TABLE, 4 * PAGE, scatter_gather=True) +
            report(ETR, RWP) + work(3400) + stop_tmc(ETR) +
            report(ETR, STS, RRP, RWP)) as machine:
        empty, status, start, end = machine.results()
        assert (empty, status, start) == (pages[0], STOPPED, pages[0])
        assert pages[3] < end < pages[3] + PAGE
        trace = b''.join(machine.memory(page, PAGE) for page in pages[:3])
        trace += machine.memory(pages[3], end - pages[3])
        assert laps_in(machine, trace) == 3400


@pytest.mark.parametrize('scatter_gather', [False, True])
def test_a_wrapped_buffer_is_full_and_holds_the_newest_trace(scatter_gather):
    with machine_for(
            table(TABLE, (LAST, BUFFER)) + start_tmc(ETF) +
            start_etr(TABLE if scatter_gather else BUFFER, PAGE,
                      scatter_gather) +
            allow('set_laps 20000\nbl work\nnewest:') + stop_tmc(ETR) +
            stop_tmc(ETF) + report(ETR, STS, RRP, RWP) + report(ETF, STS) +
            copy_etf(), *SMALL_ETF) as machine:
        status, oldest, end, etf_status, copied = machine.results()
        assert status == etf_status == STOPPED | FULL and oldest == end
        trace = (machine.memory(oldest, BUFFER + PAGE - oldest) +
                 machine.memory(BUFFER, oldest - BUFFER))
        assert machine.memory(COPY, copied - COPY) == trace
        assert machine.memory(BUFFER + PAGE, PAGE) == bytes(PAGE)
        assert laps_in(machine, trace) > 700
        assert (machine.decode(trace).instructions[-1] ==
                machine.symbols['newest'])


def test_a_software_fifo_keeps_the_oldest_trace_and_is_read_as_it_runs():
    with machine_for(start_tmc(ETF, mode=1) + work(20000) + report(ETF, STS) +
                     copy_etf() + report(ETF, STS), *SMALL_ETF) as machine:
        assert machine.results() == [FULL, COPY + PAGE, EMPTY]
        listing = machine.decode(machine.memory(COPY, PAGE))
        assert machine.symbols['work'] in listing.instructions


def start_fifo(sink, watermark=0):
    """Of one page, given SMALL_ETF."""
    return (write(ETR, (RSZ, PAGE // 4), (DBALO, BUFFER)) +
            write(sink, (BUFWM, watermark)) + start_tmc(sink, mode=1))


def read_words(sink, words):
    return f'set x0, {sink + RRD}; set_laps {words}; 1: ldr w2, [x0]; lap 1b\n'


@pytest.mark.parametrize('sink', [ETF, ETR], ids=['etf', 'etr'])
def test_a_software_fifo_tells_its_level_and_its_peak(sink):
    levels = report(sink, CBUFLEVEL, LBUFLEVEL, LBUFLEVEL)
    with machine_for(
            start_fifo(sink) + levels + work(600) + report(sink, RRP, RWP) +
            read_words(sink, 500) + 'checkpoint\n' + levels +
            work(600) + report(sink, RRP, RWP, CBUFLEVEL) + work(2000) +
            levels + write(sink, (CTL, 0)) + read_words(sink, 24) + levels,
            *SMALL_ETF) as machine:
        *at_start, start, end = machine.results()
        words = (end - start) // 4
        assert at_start == [0, 0, 0] and words > 600
        machine.migrate()
        results = machine.results()
        assert results[:3] == [words - 500, words, words - 500]
        read, written, wrapped = results[3:6]
        assert written < read and wrapped == (written - read) % PAGE // 4
        # Once the sink is disabled, a read no longer clears the peak.
        assert results[6:] == [1024, 1024, 1024, 1000, 1024, 1024]
        assert machine.log() == ''


@pytest.mark.parametrize('sink', [ETF, ETR], ids=['etf', 'etr'])
def test_a_software_fifo_is_full_from_its_watermark_on(sink):
    status = report(sink, STS)
    with machine_for(start_fifo(sink, watermark=300) + work(300) + status +
                     work(500) + status + work(2000) + read_words(sink, 300) +
                     status + read_words(sink, 1) + status,
                     *SMALL_ETF) as machine:
        assert machine.results() == [0, FULL, FULL, 0]


def test_a_stopped_sink_captures_nothing():
    with machine_for(start_etr() + work(100) + stop_tmc(ETR) +
                     report(ETR, RWP) + work(100) + stop_tmc(ETR) +
                     write(ETR, (CTL, 0)) + work(100) +
                     report(ETR, RWP)) as machine:
        end, later = machine.results()
        assert later == end > BUFFER
        assert machine.memory(end, PAGE) == bytes(PAGE)


@pytest.mark.parametrize('strict, disable, restarts', [
    ('off', False, True), ('on', False, False), ('on', True, True)])
def test_restart_of_a_stopped_sink(strict, disable, restarts):
    with machine_for(start_etr() + work(100) + stop_tmc(ETR) +
                     (write(ETR, (CTL, 0)) if disable else '') +
                     start_etr(COPY) + work(3000) + report(ETR, STS, RWP),
                     '-global', f'coresight-tmc.strict={strict}') as machine:
        status, end = machine.results()
        assert (not status & READY) == (end > COPY) == restarts
        assert ('stays stopped' in machine.log()) != restarts


@pytest.mark.parametrize('setting, in_etf, in_etr', [
    (write(FUNNEL, (0, 0xfe)), False, False),
    (write(REPLICATOR, (0, 0xff)), False, True),
    (write(REPLICATOR, (4, 0x02)), True, False),
    (write(REPLICATOR, (0, 0xfd), (4, 0xfd)), True, True),
], ids=['funnel-input', 'all-ids', 'our-id', 'other-ids'])
def test_links_pass_only_what_they_are_told_to(setting, in_etf, in_etr):
    with machine_for(setting + start_etr() + start_tmc(ETF) + work(100) +
                     report(ETF, STS) + report(ETR, STS)) as machine:
        assert [not status & EMPTY for status in machine.results()] == [
            in_etf, in_etr]


def scatter_gather(*entries):
    return table(TABLE, *entries) + start_etr(TABLE, 2 * PAGE, True)


BAD_BUFFERS = {
    'outside-ram': (start_etr(0x80_0000_0000), 'no RAM'),
    'past-the-end-of-ram': (start_etr(RAM_END - PAGE), 'no RAM'),
    'on-the-uart': (start_etr(UART), 'no RAM'),
    'on-flash': (start_etr(FLASH), 'no RAM'),
    'on-itself': (start_etr(ETR), 'no RAM'),
    'zero-size': (start_etr(size=0), 'size is zero'),
    'table-on-a-device': (start_etr(UART, scatter_gather=True), 'no RAM'),
    'page-on-a-device': (scatter_gather((NORMAL, BUFFER), (LAST, UART)),
                         'no RAM'),
    'invalid-entry': (scatter_gather((NORMAL, BUFFER), (0, 0)), 'invalid'),
    'looping-links': (scatter_gather((LINK, TABLE)), 'loop'),
    'looping-pages': (scatter_gather((NORMAL, BUFFER), (LINK, TABLE)),
                      'no last entry'),
}


@pytest.mark.parametrize('name', BAD_BUFFERS)
def test_a_bad_buffer_sets_the_error_and_harms_nothing(name):
    start, complaint = BAD_BUFFERS[name]
    # A byte that reached the UART would spoil the results.
    with machine_for(start + work(5000) + report(ETR, STS) +
                     write(ETR, (CTL, 0)) + start_etr(COPY) + work(5000) +
                     stop_tmc(ETR) + report(ETR, STS, RWP)) as machine:
        bad, good, end = machine.results()
        assert bad & (MEMERR | READY) == MEMERR | READY and good == STOPPED
        assert laps_in(machine, machine.memory(COPY, end - COPY)) > 4800
        assert complaint in machine.log()


def test_lock_claim_tags_and_reset():
    state = (report(FUNNEL, 0, 0xfa4, 0xfb4) + report(ETR, CTL, RSZ, RWP) +
             report(ETM, UNIT_REGISTERS['PRGCTLR'], UNIT_REGISTERS['STATR']))
    with TraceMachine('etm', write(FUNNEL, (0, 0xff), (0xfa0, 1)) + state +
                      'checkpoint\n' + OPEN_LINKS +
                      write(FUNNEL, (0xfa0, 0xff), (0xfa4, 1)) + start_etr() +
                      start_unit('etm') + state) as machine:
        after_reset = [0x300, 0, 3, 0, 0, 0, 0, 3]
        assert machine.results() == after_reset
        assert machine.results() == [1, 0xe, 1, 1, 256 * PAGE // 4, BUFFER,
                                     1, 0]
        machine.reset()
        assert machine.results() == after_reset
        assert 'while locked' in machine.log()


@pytest.mark.parametrize('seed', range(3))
def test_no_register_access_harms_the_machine(seed):
    generator = random.Random(seed)
    tmc_offsets = [RSZ, STS, RRD, RRP, RWP, CTL, CTL, 0x28, AXICTL, FFCR]
    steps = []
    for _ in range(1500):
        device, offsets = generator.choice([
            (ETF, tmc_offsets), (ETR, tmc_offsets),
            (ETM, [*UNIT_REGISTERS.values(), *[4] * 12]),
            (generator.choice([ETF, ETR, ETM, FUNNEL, REPLICATOR]),
             range(8, LAR, 4))])
        offset = generator.choice(offsets)
        value = generator.choice([0, 1, 0x201, 0x1173, 0xffffffff,
                                  generator.getrandbits(12),
                                  generator.getrandbits(32)])
        if offset in (DBALO, DBAHI):
            continue
        steps += [write(device, (offset, value)), 'ldr w14, [x15]\n',
                  'set_laps 50\nbl work\n']
    with machine_for(write(ETR, (LAR, UNLOCK)) + start_etr() + start_tmc(ETF) +
                     allow(''.join(steps)) + report(ETR, DBALO),
                     *SMALL_ETF) as machine:
        assert machine.results() == [BUFFER]


@pytest.mark.parametrize('arguments, complaint', [
    (('-machine', 'coresight=yes'), 'off, etm and ete'),
    (('-machine', 'coresight=ete,secure=on'), 'secure=off'),
    (('-machine', 'coresight=etm', '-global', 'coresight-tmc-etf.size=5K'),
     'power of two'),
])
def test_bad_options_are_refused(arguments, complaint):
    assert complaint in refusal('aarch64', *arguments)
