# SPDX-License-Identifier: GPL-2.0-or-later
"""AUX pause and resume leave the chosen windows, and nothing else."""

import pytest

from harness.machines import ETM, on, on_sinks
from harness.perf import kernel_complaints
from harness.traced_guest import (ARCH, FIRST, PAUSED, SINKS, TRIGGERS,
                                  Program, all_windows, aux_records, decoded,
                                  event, record, window)

MIB = 1 << 20


def paused(sink):
    return f'-e {event(sink, PAUSED)}'


@on_sinks(*SINKS)
@pytest.mark.parametrize('mode', ['--per-thread', '-a'])
def test_the_trace_is_the_windows(guest, sink, mode):
    # The stock driver puts a second drain of a time slice over the first.
    flags = ['-DSWITCH'] * ((sink, mode) == ('tmc_etf0', '--per-thread'))
    program = Program(guest, FIRST, *flags)
    # With -a, each CPU has a pause state of its own.
    record(guest, f'{mode} {paused(sink)} {TRIGGERS}',
           f'{program} windows', cpu=1)
    assert decoded(guest) == all_windows(program)

    filled = [size for size, _ in aux_records(guest) if size]
    if sink != 'trbe' and mode == '--per-thread':
        # More, if the thread was preempted in a window.
        assert len(filled) >= 100
    else:
        assert len(filled) < 50
    assert kernel_complaints(guest) == []


@on(ETM)
def test_windows_that_together_exceed_the_etr_all_survive(guest):
    program = Program(guest, FIRST, '-DBALLAST', '-DNAP')
    # The ETR's buffer is as large as the AUX area, which perf keeps emptying.
    record(guest, f'--per-thread -m ,1M -r 1 {paused("tmc_etr0")} {TRIGGERS}',
           f'{program} windows', cpu=0)
    records = [(size, flags) for size, flags in aux_records(guest) if size]
    assert len(records) >= 100
    assert not any(flags & 0xff for _, flags in records)
    assert sum(size for size, _ in records) > MIB

    inside = program.between('inside', 'ballast')
    assert decoded(guest, '-S inside,outside') == [
        address for address in all_windows(program) if address in inside]


def test_a_strict_sink_stops_at_the_stock_drivers_first_drain(guests):
    guest = guests(ARCH, '--kernel', 'stock', '--qemu-arg=-global',
                   '--qemu-arg=coresight-tmc.strict=on')
    program = Program(guest, FIRST)
    record(guest, f'--per-thread {paused("tmc_etr0")} {TRIGGERS}',
           f'{program} windows')
    traced = decoded(guest)
    first = window(program, 100)
    assert traced[:len(first)] == first
    assert traced != all_windows(program)


@on_sinks('tmc_etr0', 'trbe')
def test_counter_overflows_open_and_close_windows(guest, sink):
    program = Program(guest, FIRST, '-DLONG_LAPS=4000')
    record(guest, f'--per-thread -e {event(sink)}', f'{program} long')
    whole = decoded(guest)

    resume, pause = 7001, 10007
    record(guest, f'--per-thread {paused(sink)} '
           f'-e instructions/aux-action=resume,period={resume},name=on/u '
           f'-e instructions/aux-action=pause,period={pause},name=off/u',
           f'{program} long')
    # An overflow comes after instruction n, for each multiple n of a period.
    expected = [address for n, address in enumerate(whole)
                if n // resume * resume > n // pause * pause]
    assert len(whole) > 5 * pause
    assert decoded(guest) == expected
