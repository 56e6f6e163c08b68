# SPDX-License-Identifier: GPL-2.0-or-later
"""Turn branch stacks into a profile for clang."""

import re
import subprocess

from provision import toolchain

from .perf import analyse


def autofdo_weights(guest, program):
    """Of each function, from what record() left. It writes the file `afdo`."""
    (guest.dir / 'stacks').write_text(
        analyse(guest, 'script --show-mmap-events -F ip,brstack'))
    subprocess.run([toolchain.llvm_tool('llvm-profgen'), '--format=text',
                    f'--binary={program}', '--perfscript=stacks',
                    '--output=afdo'], cwd=guest.dir, check=True)
    return {name: int(weight) for name, weight in re.findall(
        r'^(\w+):(\d+):', (guest.dir / 'afdo').read_text(), re.M)}
