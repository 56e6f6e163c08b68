# SPDX-License-Identifier: GPL-2.0-or-later
"""Check the perf that --perf names, as a guest could not say what is wrong."""

import struct
from pathlib import Path

from .architectures import ARCHITECTURES, Architecture
from .process import SetupError, progress


def check(arch: Architecture, perf: Path) -> None:
    content = perf.read_bytes()
    if len(content) < 20 or not content.startswith(b'\x7fELF'):
        raise SetupError(f'--perf takes a program, and {perf} is not one')
    machine, = struct.unpack_from('<H', content, 18)
    if machine != arch.elf_machine:
        raise SetupError(f'{perf} is not built for {arch.name}' + ''.join(
            f'; use --arch {other.name}' for other in ARCHITECTURES.values()
            if other.elf_machine == machine))
    if arch.has_coresight and b'ocsd_' not in content.lower():
        progress(f'{perf} has no CoreSight decoder, so its reports of a trace '
                 'will be empty; build it with CORESIGHT=1')
