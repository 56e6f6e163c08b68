# SPDX-License-Identifier: GPL-2.0-or-later
"""Assembly that drives CoreSight on bare metal.

The offsets are spelled out here, so that a slip in the devices' can't hide.
"""

from . import opencsd
from .bare_metal import BareMetal

ETF, ETR, REPLICATOR = 0x0b000000, 0x0b010000, 0x0b020000
FUNNEL, ETM = 0x0b100000, 0x0b200000
BUFFER, RAM_END = 0x41000000, 0x48000000
PAGE = 4096

LAR, UNLOCK = 0xfb0, 0xc5acce55
RSZ, STS, RRD, RRP, RWP, CTL, MODE = 0x4, 0xc, 0x10, 0x14, 0x18, 0x20, 0x28
AXICTL, DBALO, DBAHI, FFCR = 0x110, 0x118, 0x11c, 0x304
FULL, READY, EMPTY, MEMERR = 0x1, 0x4, 0x10, 0x20

UNIT_REGISTERS = {
    'PRGCTLR': 0x004, 'STATR': 0x00c, 'CONFIGR': 0x010, 'EVENTCTL0R': 0x020,
    'EVENTCTL1R': 0x024, 'TSCTLR': 0x030, 'SYNCPR': 0x034, 'BBCTLR': 0x03c,
    'TRACEIDR': 0x040, 'VICTLR': 0x080, 'VIIECTLR': 0x084, 'VISSCTLR': 0x088,
    'CCCTLR': 0x038, 'SEQRSTEVR': 0x118, 'SEQSTR': 0x11c,
    'CNTRLDVR': 0x140, 'CNTCTLR': 0x150, 'CNTVR': 0x160,
    'CNTRLDVR1': 0x144, 'CNTCTLR1': 0x154, 'CNTVR1': 0x164,
    'IDR0': 0x1e0, 'IDR1': 0x1e4, 'IDR2': 0x1e8,
    'CIDCVR0': 0x600, 'CIDCVR1': 0x608, 'VMIDCVR0': 0x640, 'VMIDCVR1': 0x648,
    'CIDCCTLR': 0x680, 'VMIDCCTLR': 0x688,
    **{f'SEQEVR{n}': 0x100 + 4 * n for n in range(3)},
    **{f'RSCTLR{n}': 0x200 + 4 * n for n in range(2, 8)},
    **{f'ACVR{n}': 0x400 + 8 * n for n in range(8)},
    **{f'ACATR{n}': 0x480 + 8 * n for n in range(8)},
}
TRFCR = 's3_0_c1_c2_1'
TRBLIMITR, TRBPTR, TRBBASER, TRBSR, TRBTRG = (
    f's3_0_c9_c11_{n}' for n in (0, 1, 2, 3, 6))


def write(device, *pairs):
    return ''.join(f'write_word {device + offset:#x}, {value:#x}\n'
                   for offset, value in pairs)


def report(device, *offsets):
    return ''.join(f'report_word {device + offset:#x}\n' for offset in offsets)


def system_register(name):
    n = UNIT_REGISTERS[name] // 4
    return f's2_1_c{n >> 7}_c{n & 15}_{n >> 4 & 7}'


def program_unit(kind, **registers):
    """A value is a number or a label."""
    lines = []
    for name, value in registers.items():
        lines.append(f'adr x14, {value}' if isinstance(value, str)
                     else f'set x14, {value:#x}')
        if kind == 'ete':
            lines.append(f'msr {system_register(name)}, x14')
        else:
            lines += [f'set x15, {ETM + UNIT_REGISTERS[name]:#x}',
                      f'str {"x" if name.startswith("AC") else "w"}14, [x15]']
    return '\n'.join(lines) + '\n'


def report_unit(kind, *names):
    return ''.join(f'report_register {system_register(name)}\n'
                   if kind == 'ete' else report(ETM, UNIT_REGISTERS[name])
                   for name in names)


def start_unit(kind, **registers):
    return (('msr oslar_el1, xzr\n' if kind == 'ete'
             else write(ETM, (0x300, 0))) +
            program_unit(kind, **{'TRACEIDR': 0x10, 'VICTLR': 0x201,
                                  'SYNCPR': 12, **registers, 'PRGCTLR': 1}))


def strobing(window, period):
    """The registers of Linux's autofdo configuration."""
    return {'RSCTLR2': 0x20001, 'RSCTLR3': 0x20002, 'CNTRLDVR': window,
            'CNTCTLR': 0x10001, 'CNTRLDVR1': period, 'CNTCTLR1': 0x8102,
            'SEQEVR0': 0x81, 'VICTLR': 0x203}


def stop_unit(kind):
    return program_unit(kind, PRGCTLR=0)


def allow(assembly):
    """Trace is prohibited but for these lines, and three instructions."""
    return (f'write_register {TRFCR}, 0x23\nisb\n{assembly}\n'
            f'isb\nmsr {TRFCR}, xzr\n')


OPEN_LINKS = ''.join(write(device, (LAR, UNLOCK)) for device in
                     (FUNNEL, REPLICATOR, ETF, ETR)) + write(FUNNEL, (0, 1))


# Give "-device exact-counters,addr=1" this address, and run its first events.
EXACT_COUNTERS = 0x10000000
EXACT_COUNTERS_ON = (write(0x4010008000, (0x10, EXACT_COUNTERS), (4, 2)) +
                     f'set x15, {EXACT_COUNTERS}; mov x14, 3\n'
                     'str x14, [x15, 8]\n')


def start_tmc(device, mode=0):
    return write(device, (MODE, mode), (FFCR, 0x133), (CTL, 1))


def start_etr(address=BUFFER, size=256 * PAGE, scatter_gather=False):
    return write(ETR, (RSZ, size // 4), (AXICTL, scatter_gather << 7),
                 (DBALO, address & 0xffffffff),
                 (DBAHI, address >> 32)) + start_tmc(ETR)


def stop_tmc(device):
    return write(device, (FFCR, 0x1133), (FFCR, 0x1173))


def start_trbe(address=BUFFER, size=256 * PAGE, fill_mode=0, trigger_mode=3,
               physical=False):
    limit = address + size | physical << 5 | trigger_mode << 3 | fill_mode << 1
    return f'''
        msr {TRBLIMITR}, xzr
        write_register {TRBBASER}, {address:#x}
        write_register {TRBPTR}, {address:#x}
        msr {TRBSR}, xzr
        write_register {TRBLIMITR}, {limit | 1:#x}
    '''


class TraceMachine(BareMetal):
    def __init__(self, kind, assembly, *arguments):
        super().__init__('aarch64', assembly, '-machine', f'coresight={kind}',
                         '-d', 'guest_errors', *arguments)
        self.kind = kind
        self.symbols = opencsd.symbols(self.dir / 'test')

    def memory(self, address, size):
        path = self.dir / 'memory'
        self.qmp('pmemsave', val=address, size=size, filename=str(path))
        return path.read_bytes()

    def decode(self, trace, **registers):
        return opencsd.decode(trace, self.dir / 'test', self.kind == 'ete',
                              **registers)

    def addresses(self, first, end):
        """Of the instructions from one label up to another."""
        return list(range(self.symbols[first], self.symbols[end], 4))
