# SPDX-License-Identifier: GPL-2.0-or-later
"""A reproducer for each defect of the CoreSight driver that we patch."""

import pytest

from harness.event_script import SYSFS
from harness.logged_guest import LoggedGuest, assert_threads_are_traced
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


@pytest.mark.parametrize('sink', ['tmc_etr0', 'tmc_etf0'])
def test_an_event_that_fails_to_start_drops_no_trace(guests, arch, sink):
    guest = guests(arch, '--smp', 4)
    assert guest.run(
        f'{guest.compile("sink-join-race.c")} '
        f'$(cat {SYSFS}/cs_etm/{{type,sinks/{sink}}}) 200').stdout == '200\n'
    assert kernel_complaints(guest) == []


@pytest.mark.parametrize('sink', ['tmc_etr0', 'tmc_etf0'])
def test_threads_that_share_a_sink_lose_no_instruction(guests, arch, sink,
                                                       tmp_path_factory):
    vm = LoggedGuest(guests, tmp_path_factory.getbasetemp(), sink, 4)
    assert_threads_are_traced(vm, 'per-process')
    vm.first = Program(vm.guest, FIRST, '-DNAP')
    assert_threads_are_traced(vm, 'per-process')
