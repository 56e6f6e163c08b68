# SPDX-License-Identifier: GPL-2.0-or-later
"""AUX pause and resume from a counter whose interrupt is an NMI."""

import pytest

from harness.event_script import run_steps
from harness.perf import analyse, kernel_complaints
from harness.traced_guest import (FIRST, PAUSED, Program, aux_records, decoded,
                                  event, kind_of, record, record_command)

pytestmark = pytest.mark.parametrize('arch', ['aarch64'])


def guest_with_nmis(guests, arch, sink):
    guest = guests(arch, '--coresight', kind_of(sink),
                   '--append', 'irqchip.gicv3_pseudo_nmi=1')
    guest.run('dmesg | grep "perfevents: .* using NMIs"')
    return guest


def trigger(action, period, levels):
    return (f'-e instructions/aux-action={action},period={period},'
            f'name={action}/{levels}')


@pytest.mark.parametrize('sink', ['tmc_etr0', 'trbe'])
def test_the_windows_stay_in_the_sink_and_are_exact(guests, arch, sink):
    guest = guest_with_nmis(guests, arch, sink)
    program = Program(guest, FIRST)
    record(guest, f'--per-thread -e {event(sink)}', f'{program} long')
    whole = decoded(guest)

    resume, pause = 307, 503
    record(guest, f'--per-thread -e {event(sink, PAUSED)} '
           f'{trigger("resume", resume, "u")} {trigger("pause", pause, "u")}',
           f'{program} long')
    assert decoded(guest) == [address for n, address in enumerate(whole)
                              if n // resume * resume > n // pause * pause]
    # A drain at each pause would make a record of each window.
    assert len(aux_records(guest)) < len(whole) // pause / 2
    assert kernel_complaints(guest) == []


def record_snapshot(guest, program, triggers=''):
    """The TRBE interrupts at each wrap, and wakes nobody."""
    command = record_command(
        f'--per-thread -Se -m ,16K -e {event("trbe")} {triggers}',
        f'{program} long')
    # A context switch would start the trace again, and hide the defect.
    run_steps(guest, ('real-time',), ('run', command))
    return sum(size for size, _ in aux_records(guest))


def test_a_resume_inside_the_trbes_interrupt_lasts(guests, arch):
    guest = guest_with_nmis(guests, arch, 'trbe')
    program = Program(guest, FIRST, '-DLONG_LAPS=200000')
    whole = record_snapshot(guest, program)
    # Trace is paused only within the handler, where there is none to lose.
    with_pauses = record_snapshot(
        guest, program, f'{trigger("resume", 10007, "k")} '
        '-e irq:irq_handler_entry/aux-action=pause/ '
        """--filter 'name == "arm_trbe"' """
        '-e irq:irq_handler_exit/aux-action=resume/')
    # Timer interrupts and syncs vary a little.
    assert with_pauses > 0.95 * whole
    assert analyse(guest, 'script --no-itrace -F event').count('_entry') > 50
    assert kernel_complaints(guest) == []
