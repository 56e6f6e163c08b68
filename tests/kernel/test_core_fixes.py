# SPDX-License-Identifier: GPL-2.0-or-later
"""A reproducer for each defect of perf's core that we patch."""

import pytest

from harness import Guest
from harness.perf import kernel_complaints, record, sample_addresses

pytestmark = pytest.mark.parametrize('arch', ['ppc64le'])


def test_a_sample_may_interrupt_lockdep(arch):
    """Only a kernel that checks its locks sees the defect."""
    with Guest(arch) as guest:
        record(guest, '-e instructions:k -c 100003',
               'perf bench sched pipe -l 1000')
        assert sample_addresses(guest)
        assert kernel_complaints(guest) == []
