# SPDX-License-Identifier: GPL-2.0-or-later
"""Where our AUX pause does better than the stock driver's."""

import pytest

from harness.perf import kernel_complaints
from harness.traced_guest import (FIRST, PAUSED, TRIGGERS, Program,
                                  all_windows, aux_records, decoded, event,
                                  record)

pytestmark = pytest.mark.parametrize('arch', ['aarch64'])


@pytest.mark.parametrize('sink', ['tmc_etr0', 'tmc_etf0'])
def test_all_windows_of_one_time_slice_survive_a_strict_sink(guests, arch,
                                                             sink):
    guest = guests(arch, '--qemu-arg=-global',
                   '--qemu-arg=coresight-tmc.strict=on')
    program = Program(guest, FIRST)
    record(guest, f'--per-thread -e {event(sink, PAUSED)} {TRIGGERS}',
           f'{program} windows')
    assert decoded(guest) == all_windows(program)
    assert sum(size > 0 for size, _ in aux_records(guest)) >= 100
    assert kernel_complaints(guest) == []
