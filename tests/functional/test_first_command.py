# SPDX-License-Identifier: GPL-2.0-or-later
"""A bare `perf stat ls`, which is the first thing that anyone runs."""

import re

import pytest

from harness import ARCHES, Guest, perfvm

# POWER's counters are architected, and LoongArch's driver reaches only four.
HAVE_ENOUGH_COUNTERS = 'x86_64', 'aarch64'


@pytest.mark.parametrize('arch', ARCHES)
def test_a_bare_perf_stat(arch, tmp_path):
    # A guest of its own, since QEMU gives each warning only once.
    report = perfvm('run', '--arch', arch, '--kernel', Guest.default_kernel,
                    'perf', 'stat', 'ls', cwd=tmp_path, check=True).stderr
    assert 'warning' not in report and '<not supported>' not in report
    if arch not in HAVE_ENOUGH_COUNTERS:
        assert 'insn_per_cycle' in report
        return

    counts = {name: int(count) for count, name in
              re.findall(r'^ +(\d+) +([\w-]+) ', report, re.M)}
    assert '%)' not in report and '<not counted>' not in report
    assert re.search(r'# +1\.0 instructions +insn_per_cycle', report)
    assert counts['cpu-cycles'] == pytest.approx(counts['instructions'],
                                                 rel=0.01)
    assert counts['stalled-cycles-frontend'] == 0 < counts['branch-misses']
