# SPDX-License-Identifier: GPL-2.0-or-later
"""Run perf in a guest and read what it says."""

import re
import subprocess

from provision import toolchain

FREESTANDING = '-nostdlib', '-static'

# perf_mmap__push() reads the head of a ring twice, and later writes once more
# whatever arrived in between. With this option perf leaves a ring alone until
# it is a quarter full, or the command has ended. It must follow any -m.
DRAIN_LATE = '--mmap-flush 1G'


def known_program(guest, name, laps, *flags, source='known-counts.S'):
    return guest.compile(source, *FREESTANDING, f'-Wl,-e,{name}',
                         f'-DN={laps}', *flags)


def stat(guest, events, command, options=''):
    """Return a count for each of the comma-separated events."""
    output = guest.run(f"perf stat -x';' {options} -e '{events}' -- {command}")
    return [int(line.split(';')[0]) for line in output.stderr.splitlines()
            if line.count(';') >= 4 and line[0] != ';']


def stat_runs(guest, events, command, runs, options=''):
    """Like stat(), but a tuple of counts for each of several runs."""
    output = guest.run(
        f'perf stat -v -r {runs} {options} -e {events} -- {command}')
    blocks = re.split(r'executing run #', output.stderr)[1:]
    counts = [tuple(map(int, re.findall(r'^\S+: (\d+) \d+ \d+$', block, re.M)))
              for block in blocks]
    assert len(counts) == runs and all(counts), output.stderr
    return counts


def perf_record(options, command):
    """The command line. Build ids take long, and no test needs them."""
    return (f'perf record -o /tmp/perf.data -N -B --no-bpf-event {options} '
            f'{DRAIN_LATE} -- {command}')


def with_short_kallsyms(command):
    """Hide all kernel symbols from perf, but those that bound the kernel.

    Under emulation it takes seconds to read the others, needed or not.
    """
    bounds = ' '.join(f"-e ' _{name}'"
                      for name in ('text', 'stext', 'etext', 'edata', 'end'))
    return f'''
        [ -e /tmp/kallsyms ] || grep -F {bounds} /proc/kallsyms >/tmp/kallsyms
        mount --bind /tmp/kallsyms /proc/kallsyms || exit
        trap 'umount -l /proc/kallsyms' EXIT
        {command}'''


def record(guest, options, command):
    """Leave /tmp/perf.data."""
    guest.run(with_short_kallsyms(perf_record(options, command)))


def analyse(guest, command, kernel_symbols=False):
    """Run `perf COMMAND` on what record() left."""
    line = f'perf {command} -i /tmp/perf.data'
    return guest.run(line if kernel_symbols
                     else with_short_kallsyms(line)).stdout


def sample_addresses(guest):
    return [int(line, 16) for line in analyse(guest, 'script -F ip').split()]


def percentages(report):
    """Map each symbol of `perf report --stdio` to its first percentage."""
    rows = re.findall(r'^ +([\d.]+)%.*\[[.k]\] (\S+)', report, re.M)
    return {symbol: float(percent) for percent, symbol in reversed(rows)}


def instruction_addresses(program, symbol):
    """The address of each instruction of a function, from its binary."""
    listing = subprocess.run(
        [toolchain.llvm_tool('llvm-objdump'), '--no-show-raw-insn',
         f'--disassemble-symbols={symbol}', program],
        capture_output=True, text=True, check=True).stdout
    return [int(address, 16)
            for address in re.findall(r'^ *([0-9a-f]+): ', listing, re.M)]


def symbol_addresses(program):
    listing = subprocess.run([toolchain.llvm_tool('llvm-nm'), program],
                             capture_output=True, text=True, check=True).stdout
    return {name: int(address, 16) for address, name in
            re.findall(r'^([0-9a-f]+) . (\S+)$', listing, re.M)}


def kernel_complaints(guest):
    pattern = (r'WARNING:|BUG:|Oops|unchecked MSR|unknown reason|nobody cared'
               r'|took too long|lockup|UBSAN:|INFO: task|rcu: INFO'
               r'|turning off the locking correctness validator')
    return [line for line in guest.run('dmesg').stdout.splitlines()
            if re.search(pattern, line)]
