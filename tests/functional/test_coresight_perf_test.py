# SPDX-License-Identifier: GPL-2.0-or-later
"""perf's tests of CoreSight and SPE, but for those that need its symbols."""

import pytest

from harness.machines import Machine, on
from harness.traced_guest import ARCH

SCRIPTS = '/usr/lib/perf-core/tests/shell'

# A snapshot test gives perf a second to start dd, which a busy host lacks.
PATIENT_SLEEP = '''
sleep() { until pidof dd >/dev/null; do :; done; command sleep "$@"; }
export -f sleep
'''

# A snapshot holds what was written since the buffer last wrapped. With 64K,
# that is now and then too little to decode.
ROOMY_SNAPSHOTS = '''
perf() { command perf "${@/#-m,64K/-m,4M}"; }
export -f perf
'''
ADJUSTMENTS = {'coresight/test_arm_coresight': PATIENT_SLEEP,
               'coresight/test_arm_coresight_disasm': ROOMY_SNAPSHOTS,
               'test_arm_spe': PATIENT_SLEEP}

# They need more of mktemp and taskset than busybox has.
MACHINE = Machine('aarch64-coreutils', ARCH,
                  ('--package', 'coreutils', '--package', 'util-linux'))


@on(MACHINE)
@pytest.mark.parametrize('name', ['coresight/raw_dump_stress', *ADJUSTMENTS])
def test_script_passes(guest, name):
    # At SPE's smallest period, its script decodes millions of records.
    guest.run(f'{ADJUSTMENTS.get(name, "")} cd /tmp; '
              f'bash {SCRIPTS}/{name}.sh', timeout=1400)
