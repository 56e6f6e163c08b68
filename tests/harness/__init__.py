# SPDX-License-Identifier: GPL-2.0-or-later
"""What tests and benchmarks use to run guests."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2]))

from .guest import Guest, GuestError, GuestPool  # noqa: E402
from .launcher import (ARCHES, CHECKOUT, PERFVM,  # noqa: E402
                       compile_program, perfvm, provision)
from .qmp import connect_qmp  # noqa: E402

__all__ = ['ARCHES', 'CHECKOUT', 'PERFVM', 'Guest', 'GuestError', 'GuestPool',
           'compile_program', 'connect_qmp', 'perfvm', 'provision']
