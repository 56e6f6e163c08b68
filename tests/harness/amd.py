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


(IBS_FETCH_CTL, IBS_FETCH_LINEAR, IBS_FETCH_PHYSICAL, IBS_OP_CTL, IBS_RIP,
 IBS_DATA, IBS_DATA2, IBS_DATA3, IBS_LINEAR, IBS_PHYSICAL, IBS_CONTROL,
 IBS_TARGET) = range(0xc0011030, 0xc001103c)
OP_L3_MISSES, OP_ENABLE, OP_VALID, OP_COUNTS_OPS = (
    1 << n for n in range(16, 20))
FETCH_ENABLE, FETCH_VALID = 1 << 48, 1 << 49
IBS_LVT = 0xfee00500


def start_ops(period, bits=OP_COUNTS_OPS):
    return f'write_msr {IBS_OP_CTL}, {period // 16 | OP_ENABLE | bits}\n'
