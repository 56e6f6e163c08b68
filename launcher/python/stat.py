# SPDX-License-Identifier: GPL-2.0-or-later
"""The end of `perfvm stat`: turn what QEMU and the guest wrote into a result.

launcher/cli/stat.c passes the arguments. accel/pmu/profile.c and
guest/measure.c wrote the files.
"""

import collections
import functools
import mmap
import os
import re
import sys
from pathlib import Path
from typing import Dict, List, NamedTuple, Optional, Tuple

from provision.process import progress

from .common import STATUS_USAGE
from .output import write_output
from .results import Function, Result, Run
from .spread import deviation, mean
from .symbols import Symbols
from .tables import text_table

NO_SYMBOL = '[no symbol]'
PAGE_SHIFT = 12
WORDS_OF_A_RUN = 5
TURNED_OFF = 'it was made with --repeatable=off'
RECORD = re.compile(
    rb'(?:map ([0-9a-f]{1,16}) ([0-9a-f]{1,16}) ([0-9a-f]{1,16}) (\d{1,9}) '
    rb'([^\0]{0,8192})|file (\d{1,9}) (\d{1,18})|(done))\0')


class Code:
    """A file that was mapped, or else memory that a program filled."""

    def __init__(self, name: bytes):
        base = os.path.basename(name.removesuffix(b' (deleted)'))
        self.name = '[jit]' if name == b'//anon' else base.decode(
            errors='replace')
        self.content: Optional[memoryview] = None

    @functools.cached_property
    def symbols(self) -> Symbols:
        with open(os.memfd_create('code'), 'wb') as copy:
            copy.write(self.content or b'')
            copy.flush()
            return Symbols(Path(f'/proc/{os.getpid()}/fd/{copy.fileno()}'))


class Mapping(NamedTuple):
    start: int
    end: int
    offset: int
    code: Code


def read_mappings(findings: Path) -> Optional[List[Mapping]]:
    """None unless the guest got to their end."""
    if not findings.stat().st_size:
        return None
    with findings.open('rb') as file:
        data = memoryview(mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ))
    codes: Dict[int, Code] = {}
    mappings: Dict[Mapping, None] = {}
    position = 0
    while record := RECORD.match(data, position):
        *numbers, index, name, file_index, size, done = record.groups()
        position = record.end() + int(size or 0)
        if done:
            return list(mappings)
        if index:
            start, length, offset = (int(number, 16) for number in numbers)
            code = codes.setdefault(int(index), Code(name))
            mappings[Mapping(start, start + length, offset, code)] = None
        elif int(file_index) in codes:
            codes[int(file_index)].content = data[record.end():position]
    return None


class AddressSpaces:
    """Processes reuse addresses, so a block's bytes decide whose it is."""

    def __init__(self, mappings: List[Mapping]):
        # Those whose bytes are unknown match anything, so they come last.
        self._mappings = sorted(mappings, key=lambda m: m.code.content is None)
        self._by_page: Dict[int, List[Mapping]] = {}

    def function_of(self, address: int, code: bytes) -> Optional[Function]:
        """None for the code of a process that wasn't measured."""
        page = address >> PAGE_SHIFT
        if page not in self._by_page:
            self._by_page[page] = [m for m in self._mappings
                                   if m.start <= address < m.end]
        for start, _, first, source in self._by_page[page]:
            offset = first + address - start
            if source.content is None:
                return source.name, NO_SYMBOL
            if source.content[offset:offset + len(code)] == code:
                return source.name, source.symbols.at(offset) or NO_SYMBOL
        return None


def read_counts(profile: Path, findings: Path) -> Optional[
        Tuple[Dict[str, int], Dict[Function, int]]]:
    """None unless both the guest and QEMU got to their end."""
    mappings = read_mappings(findings)
    if mappings is None:
        return None
    spaces = AddressSpaces(mappings)
    events = {}
    functions: Dict[Function, int] = collections.Counter()
    for line in profile.read_text().split('\n')[:-1]:
        kind, *words = line.split()
        if kind == 'event':
            events[f'{words[0]}:u'], events[f'{words[0]}:k'] = map(
                int, words[1:])
        elif kind == 'block':
            function = spaces.function_of(int(words[0], 16),
                                          bytes.fromhex(words[2]))
            # vCPUs that race for a block's count can drive it below zero.
            if function and int(words[1]) < 2**63:
                functions[function] += int(words[1])
        else:
            return events, functions
    return None


def describe_root(root: Path) -> str:
    """Ours goes by its C library, since Debian's suite moves."""
    versions = root.with_name('versions') if root.name == 'root.img' else None
    if versions and versions.is_file():
        return ' '.join(re.findall(r'^libc6_[^_]+', versions.read_text(),
                                   re.M))
    return 'host' if root == Path('/') else root.name


def table(result: Result) -> str:
    def cells(event: str) -> List[str]:
        counts = result.counts(event)
        return [f'{mean(counts):,}', *[deviation(counts)] * several]

    several = len(result.runs) > 1
    names = [name[:-2] for name in result.event_names if name.endswith(':u')]
    spread = ['Spread'] * several
    return text_table([('Event', 'User', *spread, 'Kernel', *spread), *(
        (name, *cells(f'{name}:u'), *cells(f'{name}:k')) for name in names)])


def describe_runs(result: Result) -> str:
    first, last = result.runs[0], result.runs[-1]
    if result.why_unrepeatable:
        return f'this run is not repeatable: {result.why_unrepeatable}'
    if first is last:
        return f'seed {first.seed}, fingerprint {first.fingerprint}'
    return f'these are the means of seeds {first.seed} to {last.seed}'


def main(arguments: List[str]) -> int:
    status, ending, output, arch, cpu, kernel, root, length, *rest = arguments
    result = Result(rest[int(length):], int(status), {
        'arch': arch, 'cpu': cpu, 'kernel': os.path.basename(kernel),
        'root': describe_root(Path(root))}, '', [])
    for start in range(0, int(length), WORDS_OF_A_RUN):
        profile, findings, seed, fingerprint, cause = rest[
            start:start + WORDS_OF_A_RUN]
        counts = read_counts(Path(profile), Path(findings))
        if not counts or not counts[0].get('instructions:u'):
            progress('the command was not measured')
            return result.status or STATUS_USAGE
        result.runs.append(Run(int(seed), '' if cause else fingerprint,
                               *counts))
        if cause or not fingerprint:
            result = result._replace(why_unrepeatable=cause or TURNED_OFF)
    if result.status:
        # The counts of a failure don't belong with the others.
        del result.runs[:-1]
    sys.stderr.write(f'\n{table(result)}')
    if ending != 'whole':
        progress('the command was cut short, so these counts are not those '
                 'of a whole run' + f', and {output} is left as it was' *
                 (output not in ('', '-')))
        return result.status
    if result.why_unrepeatable != TURNED_OFF:
        progress(describe_runs(result))
    if result.status:
        progress(f'these are the counts of a command that failed with status '
                 f'{result.status}')
    if output:
        write_output(output, result.to_json())
    return result.status
