# SPDX-License-Identifier: GPL-2.0-or-later
"""The functions of an ELF file, of any architecture, by offset in the file."""

import bisect
import os
import re
import subprocess
from pathlib import Path
from typing import Dict, Optional, Tuple

SEGMENT = re.compile(r'^ +LOAD +(0x\w+) (0x\w+) 0x\w+ (0x\w+)', re.M)
# POWER has a note on the local entry point before the section's number.
SYMBOL = re.compile(r'^ *\d+: ([0-9a-f]+) +(\w+) (?:FUNC|IFUNC) +(\w+) +\w+ +'
                    r'(?:\[.*?\] +)?\d+ (.+?)(?:@\S*(?: \(\d+\))?)?$', re.M)
# Whether GCC clones or splits a function changes with unrelated edits.
CLONE = re.compile(
    r'( \[clone [^]]*\]|\.(cold|(part|isra|constprop|lto_priv|llvm)\.\d+))+$')


class Symbols:
    def __init__(self, path: Path):
        listing = subprocess.run(
            ['readelf', '--wide', '--demangle', '--segments', '--syms', path],
            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True,
            errors='replace', env={**os.environ, 'LC_ALL': 'C'}).stdout
        self._segments = [tuple(int(number, 16) for number in row)
                          for row in SEGMENT.findall(listing)]
        self._functions: Dict[int, Tuple[int, str]] = {}
        # Of several names for one address, the plainest comes last, and wins.
        for address, size, _, name in sorted(
                SYMBOL.findall(listing), reverse=True, key=lambda row: (
                    row[3].startswith('_'), row[2] == 'LOCAL', row[3])):
            self._functions[int(address, 16)] = (int(size, 0),
                                                 CLONE.sub('', name))
        self._starts = sorted(self._functions)

    def at(self, offset: int) -> Optional[str]:
        for first, base, size in self._segments:
            address = base + offset - first
            index = bisect.bisect(self._starts, address) - 1
            if first <= offset < first + size and index >= 0:
                start = self._starts[index]
                length, name = self._functions[start]
                if address < start + length:
                    return name
        return None
