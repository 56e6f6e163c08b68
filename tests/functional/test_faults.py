# SPDX-License-Identifier: GPL-2.0-or-later
"""Each fault makes the guest's driver take the path that it has for it."""

import contextlib
import os
import re

import pytest

from harness import ARCHES, Guest, perfvm, traced_guest
from harness.machines import Machine, on
from harness.perf import (analyse, instruction_addresses, known_program,
                          record, sample_addresses, stat)

LAPS, LAP = 100_000, 13
TOTAL = 2 + LAPS * LAP + 4
# Every period ends at the same place in a lap.
PERIOD = 1000 * LAP
SAMPLES = TOTAL // PERIOD


def name_of(arch):
    return f'faults-{arch}-{os.getpid()}'


FAULTY = {arch: Machine(f'{arch}-faults', arch, ('--name', name_of(arch)))
          for arch in ARCHES}
on_each_arch = on(*FAULTY.values())


@contextlib.contextmanager
def fault(guest, key, value, off=0):
    perfvm('ctl', name_of(guest.arch), 'fault', f'{key}={value}', check=True)
    try:
        yield
    finally:
        perfvm('ctl', name_of(guest.arch), 'fault', f'{key}={off}', check=True)


def places_in_a_lap(guest):
    program = known_program(guest, 'straight', LAPS)
    lap = instruction_addresses(guest.dir / program, 'straight')[2:2 + LAP]
    record(guest, f'--per-thread -e instructions:u -c {PERIOD}', program)
    # A timer's interrupt may come between an overflow and a late sample.
    return [lap.index(address) for address in sample_addresses(guest)
            if address in lap]


@on_each_arch
def test_skid_smears_the_samples(guest):
    assert places_in_a_lap(guest) == [LAP - 2] * SAMPLES
    with fault(guest, 'skid', 5):
        places = set(places_in_a_lap(guest))
    # POWER's counters are frozen meanwhile, so its periods drift as well.
    if guest.arch == 'ppc64le':
        assert len(places) > 6
    else:
        assert places == {(LAP - 2 + late) % LAP for late in range(6)}


@on_each_arch
def test_latency_moves_the_samples(guest):
    with fault(guest, 'irq-latency', 7):
        places = places_in_a_lap(guest)
    if guest.arch == 'ppc64le':
        assert places[0] == (LAP - 2 + 7) % LAP
    else:
        assert places.count((LAP - 2 + 7) % LAP) > SAMPLES // 2


def unclaimed_interrupts(guest):
    if guest.arch == 'x86_64':
        return guest.run('dmesg -c').stdout.count('NMI received for unknown')
    table = guest.run('cat /proc/interrupts').stdout
    if guest.arch == 'loongarch64':
        irq = re.search(r'(\d+):.*Perf_PMU', table)[1]
        report = guest.run(f'cat /proc/irq/{irq}/spurious').stdout
        return int(re.search(r'^last_unhandled (\d+)', report, re.M)[1])
    # These drivers keep no record of their own, but no counter overflows.
    return int(re.search(r': +(\d+) .*(arm-pmu|Performance mon)', table)[1])


@on_each_arch
def test_the_driver_disowns_a_spurious_interrupt(guest):
    program = known_program(guest, 'straight', LAPS)
    before = unclaimed_interrupts(guest)
    with fault(guest, 'irq-spurious', TOTAL // 4):
        assert stat(guest, 'instructions:u', program) == [TOTAL]
    after = unclaimed_interrupts(guest)
    assert after and after != before


@on_each_arch
def test_the_driver_picks_up_an_overflow_whose_interrupt_is_lost(guest):
    """It finds it when the task leaves the CPU, so the count is whole."""
    with fault(guest, 'irq-loss', 100):
        program = known_program(guest, 'straight', LAPS)
        record(guest, f'--per-thread -e instructions:u -c {PERIOD}', program)
        assert 'PERF_RECORD_SAMPLE' not in analyse(guest, 'report -D')
        if guest.arch != 'ppc64le':
            assert stat(guest, f'instructions/period={PERIOD}/u',
                        program) == [TOTAL]


@pytest.mark.parametrize('arch', ['x86_64', 'aarch64', 'loongarch64'])
def test_the_driver_has_only_the_counters_that_there_are(arch):
    with Guest(arch, '--fault', 'counters=2') as guest:
        program = known_program(guest, 'straight', LAPS)
        assert stat(guest, '{instructions:u,branches:u}', program)[0] == TOTAL
        assert '<not ' in guest.run(
            "perf stat -e '{branches,branches,branches}' true",
            check=False).stderr


def trace(guest):
    program = traced_guest.Program(guest, traced_guest.FIRST)
    traced_guest.record(guest, '--per-thread -e cs_etm/@tmc_etr0/u',
                        f'{program} l')
    return [int(address, 16) for address in
            analyse(guest, 'script --itrace=i1i -F ip').split()]


@on(FAULTY['aarch64'])
def test_the_driver_waits_for_a_slow_sink_and_then_gives_up(guest):
    whole = trace(guest)
    for reads, complains in (50, False), (150, True):
        with fault(guest, 'flush-delay', reads):
            assert trace(guest) == whole
        assert complains == ('timeout while waiting for completion of Manual '
                             'Flush' in guest.run('dmesg -c').stdout)


@on(FAULTY['aarch64'])
def test_the_decoder_resumes_after_an_overflow(guest):
    whole = trace(guest)
    with fault(guest, 'trace-overflow', 100):
        holed = trace(guest)
    overflows = analyse(guest, 'report -D').count('I_OVERFLOW')
    assert overflows > 10
    assert overflows <= len(whole) - len(holed) <= 20 * overflows
    rest = iter(whole)
    assert all(address in rest for address in holed)


@on(FAULTY['ppc64le'])
def test_the_driver_reads_no_change_while_imc_is_stalled(guest):
    program = known_program(guest, 'straight', LAPS)
    event = 'thread_imc/CPM_CS_INST_USER/'
    with fault(guest, 'imc-stall', 'on', 'off'):
        assert stat(guest, event, program) == [0]
    assert stat(guest, event, program) == [TOTAL]
