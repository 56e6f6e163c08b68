# SPDX-License-Identifier: GPL-2.0-or-later
"""The launcher's files and streams work on the bundled kernel too."""

import pytest

from harness import ARCHES, Guest, perfvm

SCRIPT = '''set -e; cat /dev/stdin >/dev/stdout
            perf record -NBq --no-bpf-event -F 100000 -o perf.data ls /
            perf script -i perf.data -F event | grep -q cycles'''


@pytest.mark.parametrize('arch', ARCHES)
def test_a_recording_and_files_as_streams(arch, tmp_path):
    kernel = Guest.default_kernel.format(arch=arch)
    (tmp_path / 'input').write_text('passed\n')
    with open(tmp_path / 'input') as stdin, open(tmp_path / 'log', 'w') as log:
        perfvm('run', '--arch', arch, '--kernel', kernel, 'sh', '-c', SCRIPT,
               cwd=tmp_path, stdin=stdin, stdout=log, check=True)
    assert (tmp_path / 'log').read_text().startswith('passed\nbin\n')
