# SPDX-License-Identifier: GPL-2.0-or-later
"""Unmodified QEMU in a form that PERFVM_QEMU can name, for comparisons."""

from pathlib import Path

from . import qemu
from .architectures import ARCHITECTURES, Architecture

OUR_PROPERTIES = [name for arch in ARCHITECTURES.values()
                  for name in arch.our_properties]

WRAPPER = '''#!/usr/bin/python3
import os, re, sys
words = sys.argv[1:]
for i, word in enumerate(words[:-1]):
    if word in ('-cpu', '-machine'):
        words[i + 1] = re.sub({pattern!r}, '', words[i + 1])
os.execv({program!r}, [{program!r}, *words])
'''


def wrapper(arch: Architecture, directory: Path) -> Path:
    """Write a script that runs unmodified QEMU without our properties."""
    script = directory / f'unmodified-{arch.name}'
    script.write_text(WRAPPER.format(
        pattern=f',({"|".join(OUR_PROPERTIES)})=[^,]*',
        program=str(qemu.emulator(arch, modified=False))))
    script.chmod(0o755)
    return script
