# SPDX-License-Identifier: GPL-2.0-or-later
"""perf's own CoreSight tests, but for those that need its symbols."""

import pytest

from harness.traced_guest import ARCH

SCRIPTS = '/usr/lib/perf-core/tests/shell/coresight'


@pytest.mark.parametrize('name', [
    'raw_dump_stress', 'test_arm_coresight_disasm', 'test_arm_coresight'])
def test_script_passes(guests, name):
    # They need more of mktemp and taskset than busybox has.
    guest = guests(ARCH, '--smp', 2, '--package', 'coreutils',
                   '--package', 'util-linux')
    guest.run(f'cd /tmp; bash {SCRIPTS}/{name}.sh')
