# SPDX-License-Identifier: GPL-2.0-or-later
"""perf's own CoreSight tests, but for those that need its symbols."""

import pytest

from harness.traced_guest import ARCH

SCRIPTS = '/usr/lib/perf-core/tests/shell/coresight'

# The snapshot test gives perf a second to start dd, which a busy host lacks.
PATIENT_SLEEP = '''
sleep() { until pidof dd >/dev/null; do :; done; command sleep "$@"; }
export -f sleep
'''


@pytest.mark.parametrize('name', [
    'raw_dump_stress', 'test_arm_coresight_disasm', 'test_arm_coresight'])
def test_script_passes(guests, name):
    # They need more of mktemp and taskset than busybox has.
    guest = guests(ARCH, '--package', 'coreutils', '--package', 'util-linux')
    guest.run(f'{PATIENT_SLEEP} cd /tmp; bash {SCRIPTS}/{name}.sh')
