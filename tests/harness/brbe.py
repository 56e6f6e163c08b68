# SPDX-License-Identifier: GPL-2.0-or-later
"""BRBE's registers, spelled out apart from the model, for bare-metal tests."""

BRBCR, BRBFCR, BRBTS = (f's2_1_c9_c0_{n}' for n in range(3))
INJECTED = [f's2_1_c9_c1_{n}' for n in range(3)]
BRBIDR0 = 's2_1_c9_c2_0'
INVALIDATE, INJECT = 'sys #1, c7, c2, #4\n', 'sys #1, c7, c2, #5\n'

EL0, EL1, CYCLES, FREEZE, RETURNS, EXCEPTIONS = (
    1 << n for n in (0, 1, 3, 8, 22, 23))
PAUSED, INVERT, ALL_KINDS = 1 << 7, 1 << 16, 0x3f << 17
DEPTH = 32


def start(control=EL1, kinds=ALL_KINDS):
    return (f'write_register {BRBCR}, {control}\n'
            f'write_register {BRBFCR}, {kinds}\n')


STOP = f'write_register {BRBFCR}, {PAUSED}\n'


def record_registers(age):
    """Its information, source and target."""
    return [f's2_1_c8_c{age % 16}_{age // 16 * 4 + word}' for word in range(3)]


def report_records(count=DEPTH):
    return ''.join(f'report_register {name}\n' for age in range(count)
                   for name in record_registers(age))
