# SPDX-License-Identifier: GPL-2.0-or-later
"""A reproducer for each defect of the CoreSight driver that we patch."""

import pytest

from harness.perf import kernel_complaints
from harness.traced_guest import FIRST, Program, decoded, event, record

pytestmark = pytest.mark.parametrize('arch', ['aarch64'])


@pytest.mark.parametrize('sink', ['tmc_etr0', 'tmc_etf0'])
def test_cpus_may_join_and_leave_a_sink_at_once(guests, arch, sink):
    guest = guests(arch, '--smp', 4)
    program = Program(guest, FIRST)
    record(guest, f'-e {event(sink)}', f'{program} sleepers')
    assert decoded(guest).count(program.symbols['awake']) == 3 * 500
    assert kernel_complaints(guest) == []
