# SPDX-License-Identifier: GPL-2.0-or-later
"""SPE's registers and packets, spelled out apart from the model."""

from .coresight import BUFFER, PAGE

(PMSCR, PMSNEVFR, PMSICR, PMSIRR, PMSFCR, PMSEVFR, PMSLATFR, PMSIDR) = (
    f's3_0_c9_c9_{n}' for n in range(8))
PMBLIMITR, PMBPTR, PMBSR, PMBIDR = (f's3_0_c9_c10_{n}' for n in (0, 1, 3, 7))
AT_EL1, CONTEXT, PHYSICAL, TIME = 2, 8, 16, 32
STOP = f'msr {PMSCR}, xzr\n'

PACKETS = {0xb0: 'pc', 0xb1: 'target', 0xb2: 'virtual', 0xb3: 'physical',
           0x98: 'total', 0x99: 'issue', 0x9a: 'translation', 0x48: 'other',
           0x49: 'memory', 0x4a: 'branch', 0x62: 'events', 0x43: 'source',
           0x64: 'context', 0x65: 'context2', 0x71: 'time'}


def start(interval=256, control=AT_EL1, address=BUFFER, size=64 * PAGE):
    """The instruction after these is the first that counts."""
    return ''.join(f'write_register {name}, {value:#x}\n' for name, value in (
        (PMBSR, 0), (PMBPTR, address),
        (PMBLIMITR, (address + size) % (1 << 64) | 1), (PMSIRR, interval),
        (PMSICR, 0), (PMSCR, control)))


def decode(data):
    """A dictionary of packets for each record."""
    records, packets, at = [], {}, 0
    while at < len(data):
        header, size = data[at], 0
        if header > 1:
            size = 1 << (header >> 4 & 3)
            packets[PACKETS[header]] = int.from_bytes(
                data[at + 1:at + 1 + size], 'little')
        if header in (1, 0x71):
            records.append(packets)
            packets = {}
        at += 1 + size
    assert not packets
    return records
