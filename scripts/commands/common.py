# SPDX-License-Identifier: GPL-2.0-or-later
"""Options, output files and the launcher, for all commands."""

import argparse
import os
import sys
from pathlib import Path
from typing import NoReturn, Optional

from provisioning.cache import CHECKOUT
from provisioning.process import SetupError

STATUS_USAGE = 125

LAUNCHER = os.environ.get('PERFVM_LAUNCHER') or str(CHECKOUT / 'perfvm')


class Parser(argparse.ArgumentParser):
    """Its errors have the launcher's form and status."""

    def __init__(self, command: str, description: Optional[str],
                 usage: Optional[str] = None):
        super().__init__(f'perfvm {command}', usage, description,
                         allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise SetupError(f"{message}; see '{self.prog} --help'")


def printable(text: str) -> str:
    """Names come from the guest, and mustn't drive a terminal."""
    return ''.join(char if char.isprintable() else '?' for char in text)


def write_output(name: str, text: str) -> None:
    """An earlier file stays until the new one is whole. - is stdout."""
    if name == '-':
        sys.stdout.write(text)
        return
    path = Path(name)
    if path.is_symlink() or (path.exists() and not path.is_file()) or (
            not os.access(path.parent, os.W_OK)):
        path.write_text(text, encoding='utf-8')
        return
    partial = path.with_name(f'.{path.name}.{os.getpid()}')
    try:
        partial.write_text(text, encoding='utf-8')
        partial.rename(path)
    finally:
        partial.unlink(missing_ok=True)
