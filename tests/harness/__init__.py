# SPDX-License-Identifier: GPL-2.0-or-later
"""What tests and benchmarks use to run guests."""

from .guest import Guest, GuestError, GuestPool
from .launcher import (ARCHES, CHECKOUT, PERFVM, compile_program, perfvm,
                       provision)
from .qmp import connect_qmp

__all__ = ['ARCHES', 'CHECKOUT', 'PERFVM', 'Guest', 'GuestError', 'GuestPool',
           'compile_program', 'connect_qmp', 'perfvm', 'provision']
