# SPDX-License-Identifier: GPL-2.0-or-later
"""The commands that look after the set-up: clean, doctor and selftest."""

import argparse
import os
from typing import NoReturn

from ..cache import CHECKOUT
from ..process import SetupError

STATUS_USAGE = 125

LAUNCHER = os.environ.get('PERFVM_LAUNCHER') or str(CHECKOUT / 'perfvm')


class Parser(argparse.ArgumentParser):
    """A parser whose errors have the launcher's form and exit status."""

    def __init__(self, command: str, description: str | None):
        super().__init__(f'perfvm {command}', description=description,
                         allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise SetupError(f"{message}; see '{self.prog} --help'")


def printable(text: str) -> str:
    """Replace control characters, so that a guest can't drive the terminal."""
    return ''.join(char if char.isprintable() else '?' for char in text)
