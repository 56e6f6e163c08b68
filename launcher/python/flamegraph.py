# SPDX-License-Identifier: GPL-2.0-or-later
"""Draw a guest's perf.data from 'perf record -g' as a flame graph."""

import os
import re
import subprocess
from typing import Dict, Iterator, List, NamedTuple

from provision.process import SetupError, progress

from . import recording
from .common import Parser, printable
from .flames import Frame, Node, draw
from .output import write_output

FIELDS = 'comm,period,event,ip,sym,dso'
SAMPLE = re.compile(r' *(.*?) +(\d+) +(\S+): *(?: ([0-9a-f]+) (.*))?')
CALLER = re.compile(r'\t *([0-9a-f]+) (.*)')
PLACE = re.compile(r'(.*?)(?: \(([/\[].*)\))?')


class Sample(NamedTuple):
    event: str
    period: int
    command: str
    # The innermost first.
    frames: List[Frame]


def frame(address: str, place: str) -> Frame:
    """Code with no symbol goes by its file."""
    parts = PLACE.fullmatch(place)
    assert parts
    name, file = parts.groups('')
    if name == '[unknown]' and file.startswith('/'):
        name = f'[{os.path.basename(file)}]'
    return Frame(name, 'kernel' if int(address, 16) >> 63 else 'user')


def parse(script: str) -> Iterator[Sample]:
    sample = None
    for line in script.split('\n'):
        if sample and (caller := CALLER.fullmatch(line)):
            sample.frames.append(frame(*caller.groups()))
        elif heading := SAMPLE.fullmatch(line):
            if sample:
                yield sample
            command, period, event, address, name = heading.groups()
            sample = Sample(event, int(period), command,
                            [frame(address, name)] if address else [])
    if sample:
        yield sample


def main(arguments: List[str]) -> int:
    parser = Parser('flamegraph', __doc__)
    recording.add_input_option(parser)
    parser.add_argument('-o', '--output', default='flamegraph.svg',
                        metavar='FILE', help='default: flamegraph.svg')
    parser.add_argument('--event', help='default: the first that has a sample')
    parser.add_argument('--title')
    options, run_options = parser.parse_known_args(arguments)
    script = subprocess.run(
        recording.perf_command(options.input, run_options, 'script',
                               '--no-inline', '--fields', FIELDS),
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    if script.returncode:
        return script.returncode

    trees: Dict[str, Node] = {}
    for sample in parse(script.stdout.decode(errors='replace')):
        trees.setdefault(sample.event, Node()).add(
            [Frame(sample.command, 'command'), *reversed(sample.frames)],
            sample.period)
    event = options.event or next(iter(trees), None)
    if event not in trees or not trees[event].weight:
        raise SetupError(f'{options.input} has no samples' + (
            f' of {event!r}, only of {printable(", ".join(trees))}'
            if trees else ''))
    write_output(options.output,
                 draw(trees[event], options.title or event, event))
    if options.output != '-':
        progress(f'wrote {options.output}')
    return 0
