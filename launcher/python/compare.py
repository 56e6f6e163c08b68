# SPDX-License-Identifier: GPL-2.0-or-later
"""Show how two results of 'perfvm stat -o' differ, per event and function."""

import re
from fractions import Fraction
from pathlib import Path
from typing import List, Sequence

from provision.process import SetupError

from .common import Parser, printable
from .results import Result, load
from .tables import Rows, markdown_code, markdown_table, text_table

DEFAULT_EVENT = 'instructions:u'
STATUS_REGRESSED = 1


def percent(text: str) -> Fraction:
    number = re.fullmatch(r'\+?(\d{1,9}(?:\.\d{0,18})?|\.\d{1,18}) ?%?',
                          text.strip())
    if not number:
        raise SetupError('--threshold takes a percentage such as 0.05, not '
                         f'{text!r}')
    return Fraction(number[1])


def relative(change: int, base: int) -> str:
    if not change:
        return '0%'
    return f'{100 * change / base:+.3f}%' if base else 'new'


def numbers(base: int, new: int, whole: int) -> Sequence[str]:
    return (f'{base:,}', f'{new:,}',
            f'{new - base:+,}' if new != base else '0',
            relative(new - base, whole))


def event_rows(base: Result, new: Result) -> Rows:
    return [('Event', 'Base', 'New', 'Change', 'Percent'), *(
        (name, *numbers(count, new.events[name], count))
        for name, count in base.events.items() if name in new.events)]


def function_rows(base: Result, new: Result, limit: int) -> Rows:
    pairs = {function: (base.functions.get(function, 0),
                        new.functions.get(function, 0))
             for function in {*base.functions, *new.functions}}
    changed = sorted((-abs(after - before), function)
                     for function, (before, after) in pairs.items()
                     if before != after)
    return [('Function', 'File', 'Base', 'New', 'Change', 'Of total'), *(
        (name, file, *numbers(*pairs[file, name],
                              base.events.get(DEFAULT_EVENT, 0)))
        for _, (file, name) in changed[:limit])]


def with_one_program_name(base: Result, new: Result) -> Result:
    """./old and ./new are one program, so their functions belong together."""
    before, after = (Path(*result.command[:1]).name for result in (base, new))
    if any(file == before for file, _ in new.functions) or any(
            file == after for file, _ in base.functions):
        return base
    return base._replace(functions={
        (after if file == before else file, name): count
        for (file, name), count in base.functions.items()})


def caveats(base: Result, new: Result, markdown: bool) -> List[str]:
    quote = markdown_code if markdown else printable
    return [*(f'The {name} command failed with status {result.status}.'
              for name, result in (('base', base), ('new', new))
              if result.status),
            *(f'The set-up differs: {quote(key)} was {quote(value)}, and is '
              f'{quote(new.setup[key])}.' for key, value in base.setup.items()
              if new.setup.get(key, value) != value)]


def main(arguments: List[str]) -> int:
    parser = Parser('compare', __doc__)
    parser.add_argument('base', type=Path, metavar='BASE')
    parser.add_argument('new', type=Path, metavar='NEW')
    parser.add_argument('--threshold', metavar='PERCENT',
                        help='exit with 1 if an event grew by more than this')
    parser.add_argument('--event', action='append', help='what --threshold '
                        f'judges (default: {DEFAULT_EVENT}); may be repeated')
    parser.add_argument('--format', choices=('text', 'markdown'),
                        default='text')
    parser.add_argument('--functions', type=int, default=20, metavar='N',
                        help='how many to show (default: 20)')
    options = parser.parse_args(arguments)
    limit = None if options.threshold is None else percent(options.threshold)
    base, new = load(options.base), load(options.new)
    judged = options.event or [DEFAULT_EVENT]
    shared = [name for name in base.events if name in new.events]
    for name in judged:
        if name not in shared:
            raise SetupError(f'{name!r} is not in both results, which share ' +
                             printable(', '.join(shared)))

    markdown = options.format == 'markdown'
    table = markdown_table if markdown else text_table
    print(table(event_rows(base, new)))
    functions = function_rows(with_one_program_name(base, new), new,
                              max(options.functions, 0))
    if len(functions) > 1:
        print(table(functions, 2))
    for caveat in caveats(base, new, markdown):
        print(caveat, end='\n\n')
    if limit is None:
        return 0
    # A program that gave up early has few instructions, and hasn't improved.
    failed = bool(new.status) and new.status != base.status
    for name in judged:
        change = new.events[name] - base.events[name]
        past = 100 * change > limit * base.events[name]
        print(f'{name} changed by {relative(change, base.events[name])}, '
              f'{"past" if past else "within"} the threshold of '
              f'{float(limit):g}%.')
        failed |= past
    return STATUS_REGRESSED if failed else 0
