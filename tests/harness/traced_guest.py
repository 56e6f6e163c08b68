# SPDX-License-Identifier: GPL-2.0-or-later
"""A guest with CoreSight, and the programs of trace-programs.S to trace."""

import re

from provision import qemu
from provision.architectures import ARCHITECTURES

from . import opencsd
from .perf import FREESTANDING, analyse, perf_record, with_short_kallsyms

ARCH = 'aarch64'
SINKS = 'tmc_etr0', 'tmc_etf0', 'trbe'

# No other program has code here, and QEMU's plugin logs what runs here.
FIRST, SECOND = 0x7000000, 0x7800000
LOGGED_SIZE = 0x800

# For the windows of the programs, and a trace that starts paused.
TRIGGERS = ('-e syscalls:sys_enter_getppid/aux-action=resume/ '
            '-e syscalls:sys_enter_getpgid/aux-action=pause/')
PAUSED = 'aux-action=start-paused'


class Program:
    def __init__(self, guest, address, *flags):
        self.path = guest.compile('trace-programs.S', *FREESTANDING,
                                  f'-Wl,-Ttext={address:#x}', *flags)
        self.symbols = opencsd.symbols(guest.dir / self.path)
        assert self.symbols['logged_end'] <= address + LOGGED_SIZE

    def __str__(self):
        return self.path

    def between(self, first, end):
        return range(self.symbols[first], self.symbols[end])


def window(program, laps):
    """The instructions from one system call to the next."""
    call, *rest = program.between('window', 'window_end')[::4]
    start, *lap, leave = program.between('inside', 'ballast')[::4]
    return [call, start, *lap * laps, leave, *rest]


def all_windows(program):
    return [address for laps in range(100, 0, -1)
            for address in window(program, laps)]


def logging_options(log):
    """Have QEMU's execlog plugin record the programs, and nothing else."""
    plugin = qemu.emulator(ARCHITECTURES[ARCH]).with_name('libexeclog.so')
    filters = ''.join(f',afilter={base + offset:#x}'
                      for base in (FIRST, SECOND)
                      for offset in range(0, LOGGED_SIZE, 4))
    words = '-plugin', f'{plugin}{filters}', '-d', 'plugin,guest_errors', '-D'
    return [f'--qemu-arg={word}' for word in (*words, log)]


def kind_of(sink):
    return 'ete' if sink == 'trbe' else 'etm'


def event(sink, *terms, levels='u'):
    """A TRBE is the default sink, and there is one per CPU."""
    terms += (f'@{sink}',) * (sink != 'trbe')
    return f'cs_etm/{",".join(terms)}/{levels}'


def record(guest, options, command, cpu=None):
    """Leave /tmp/perf.data. perf is pinned too, lest it trace taskset."""
    guest.run(with_short_kallsyms(record_command(options, command, cpu)))


def record_command(options, command, cpu=None):
    if cpu is None and '--per-thread' in options:
        # perf can't decode one thread's trace from the TRBEs of two CPUs.
        cpu = 0
    pin = '' if cpu is None else f'taskset -c {cpu} '
    return f'rm -rf /tmp/perf.data; {pin}{perf_record(options, command)}'


def decoded(guest, options=''):
    """The address of each instruction in what record() left."""
    result = guest.run(with_short_kallsyms(
        f'perf script -i /tmp/perf.data --itrace=i1ie -F event,ip {options}'))
    assert not result.stderr, result.stderr
    rows = [line.split() for line in result.stdout.splitlines()]
    assert [row for row in rows if len(row) != 2] == []
    # The events that pause and resume have samples too.
    return [int(address, 16) for name, address in rows
            if name.startswith('instructions:')]


def aux_records(guest):
    """The size and flags of each PERF_RECORD_AUX that holds trace."""
    rows = re.findall(r'PERF_RECORD_AUX .* size: (0x\w+) flags: (\w+)',
                      analyse(guest, 'report -D --no-itrace'))
    return [(int(size, 16), int(flags, 16)) for size, flags in rows]
