# SPDX-License-Identifier: GPL-2.0-or-later
"""AUX pause and resume leave the chosen windows, and nothing else."""

import pytest

from harness.perf import kernel_complaints
from harness.traced_guest import (ARCH, FIRST, PAUSED, TRIGGERS, Program,
                                  all_windows, aux_records, decoded, event,
                                  kind_of, record, window)

MIB = 1 << 20


def guest_for(guests, sink, *options):
    return guests(ARCH, '--coresight', kind_of(sink), '--smp', 2, *options)


def paused(sink):
    return f'-e {event(sink, PAUSED)}'


@pytest.mark.parametrize('sink, mode, flags', [
    ('tmc_etr0', '--per-thread', ()),
    # The stock driver puts a second drain of a time slice over the first.
    ('tmc_etf0', '--per-thread', ('-DSWITCH',)),
    ('tmc_etr0', '-a', ()),
    ('tmc_etf0', '-a', ()),
    ('trbe', '--per-thread', ()),
    ('trbe', '-a', ()),
])
def test_the_trace_is_the_windows(guests, sink, mode, flags):
    guest = guest_for(guests, sink)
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


def test_windows_that_together_exceed_the_etr_all_survive(guests):
    guest = guest_for(guests, 'tmc_etr0')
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


@pytest.mark.slow
def test_a_strict_sink_stops_at_the_stock_drivers_first_drain(guests):
    guest = guest_for(guests, 'tmc_etr0', '--kernel', 'stock',
                      '--qemu-arg=-global',
                      '--qemu-arg=coresight-tmc.strict=on')
    program = Program(guest, FIRST)
    record(guest, f'--per-thread {paused("tmc_etr0")} {TRIGGERS}',
           f'{program} windows')
    traced = decoded(guest)
    first = window(program, 100)
    assert traced[:len(first)] == first
    assert traced != all_windows(program)


@pytest.mark.slow(keep='etr0')
@pytest.mark.parametrize('sink', ['tmc_etr0', 'trbe'])
def test_counter_overflows_open_and_close_windows(guests, sink):
    guest = guest_for(guests, sink)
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
