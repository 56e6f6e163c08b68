# SPDX-License-Identifier: GPL-2.0-or-later
"""AMD's registers, spelled out apart from the model, for bare-metal tests."""

import functools

from .bare_metal import BareMetal, bare_results

machine_with = functools.partial(BareMetal, 'x86_64')
results = functools.partial(bare_results, 'x86_64')

STATUS, GLOBAL_CTL, STATUS_CLR, STATUS_SET = range(0xc0000300, 0xc0000304)
CYCLES, INSTRUCTIONS, BRANCHES = 0x76, 0xc0, 0xc2
USER, OS, INT, EN = 1 << 16, 1 << 17, 1 << 20, 1 << 22
RANGE = 1 << 48
ALL_BITS = (1 << 64) - 1

NMI_TO_HANDLER = 'handle 2, nmi; movl $0x400, APIC_LVTPC\n'


def ctl(n):
    return 0xc0010200 + 2 * n


def ctr(n):
    return 0xc0010201 + 2 * n


def program_counter(n, control, value=0):
    return f'write_msr {ctr(n)}, {value}; write_msr {ctl(n)}, {control}\n'


def stop_counter(n):
    return f'write_msr {ctl(n)}, 0\n'


def report_msrs(*msrs):
    return ''.join(f'report_msr {msr}\n' for msr in msrs)
