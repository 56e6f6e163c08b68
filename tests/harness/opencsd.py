# SPDX-License-Identifier: GPL-2.0-or-later
"""Decode raw CoreSight trace with OpenCSD's packet lister."""

import re
import subprocess
import tempfile
from pathlib import Path

from provision import toolchain

ETM_REGISTERS = {
    'TRCIDR0': 0x280002a1, 'TRCIDR1': 0x4100f440, 'TRCIDR2': 0x50001088,
    'TRCIDR8': 0, 'TRCIDR9': 0, 'TRCIDR10': 0, 'TRCIDR11': 0, 'TRCIDR12': 0,
    'TRCIDR13': 0, 'TRCCONFIGR': 0, 'TRCTRACEIDR': 0x10}
ETE_REGISTERS = {**ETM_REGISTERS, 'TRCIDR1': 0x4100fff0,
                 'TRCDEVARCH': 0x47705a13}


def llvm(tool, *arguments):
    return subprocess.run([toolchain.llvm_tool(tool), *arguments], text=True,
                          capture_output=True, check=True).stdout


def symbols(program):
    rows = map(str.split, llvm('llvm-nm', '--defined-only', program)
               .splitlines())
    return {name: int(address, 16) for address, _, name in rows}


def cycle_counts(packets):
    """From OpenCSD's list of packets, which `perf report -D` has too."""
    return [int(count, 16)
            for count in re.findall(r'I_CCNT_F.*Count=(\w+)', packets)]


class Listing:
    """What the packet lister printed."""

    def __init__(self, text):
        self.text = text
        self.packets = re.findall(r'\];\s+(I_\w+) :', text)
        self.elements = re.findall(r'OCSD_GEN_TRC_ELEM_(\w+)\((.*)\)', text)

    def details(self, element):
        return [text for name, text in self.elements if name == element]

    @property
    def runs(self):
        """The instructions up to each waypoint."""
        bounds = (re.search(r'range=(\w+):\[(\w+)\]', text).groups()
                  for text in self.details('INSTR_RANGE'))
        return [range(int(start, 16), int(end, 16), 4)
                for start, end in bounds]

    @property
    def instructions(self):
        return [address for run in self.runs for address in run]

    @property
    def errors(self):
        return re.findall(r'^.*(?:OCSD_ERR|I_BAD|I_RESERVED).*', self.text,
                          re.M)


def snapshot_files(program, ete, registers):
    start = re.search(r'\.text +\w+ (\w+)',
                      llvm('llvm-objdump', '--section-headers', program))[1]
    registers = {**(ETE_REGISTERS if ete else ETM_REGISTERS), **registers}
    return {
        'snapshot.ini': ['[snapshot]', 'version=1.0', '[device_list]',
                         'device0=cpu.ini', 'device1=unit.ini',
                         '[trace]', 'metadata=trace.ini'],
        'cpu.ini': ['[device]', 'name=cpu', 'class=core', 'type=ARM-AA64',
                    '[regs]', '[dump1]', 'file=text.bin',
                    f'address=0x{start}'],
        'unit.ini': ['[device]', 'name=unit', 'class=trace_source',
                     f'type={"ETE" if ete else "ETM4"}', '[regs]',
                     *(f'{name}={value:#x}'
                       for name, value in registers.items())],
        'trace.ini': ['[trace_buffers]', 'buffers=buffer0', '[buffer0]',
                      'name=sink', 'file=trace.bin',
                      f'format={"source_data" if ete else "coresight"}',
                      '[source_buffers]', 'unit=sink',
                      '[core_trace_sources]', 'cpu=unit'],
    }


def decode(trace, program, ete=False, **registers):
    """An ETM's trace is in frames. `registers` replace the usual values."""
    with tempfile.TemporaryDirectory(prefix='perfvm-') as scratch:
        directory = Path(scratch)
        (directory / 'trace.bin').write_bytes(trace)
        llvm('llvm-objcopy', '-O', 'binary', '--only-section=.text', program,
             directory / 'text.bin')
        for name, lines in snapshot_files(program, ete, registers).items():
            (directory / name).write_text('\n'.join(lines) + '\n')
        listing = Listing(subprocess.run(
            ['trc_pkt_lister', '-ss_dir', directory, '-decode', '-logstdout'],
            cwd=directory, capture_output=True, text=True, check=True).stdout)
    assert listing.errors == []
    return listing
