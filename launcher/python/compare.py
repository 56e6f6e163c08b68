# SPDX-License-Identifier: GPL-2.0-or-later
"""Show how two results of 'perfvm stat -o' differ, per event and function."""

import re
from fractions import Fraction
from pathlib import Path
from typing import Dict, List, Sequence

from provision.process import SetupError

from .common import Parser, printable
from .results import Function, Result, load
from .spread import deviation, mean, noise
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


def event_rows(base: Result, new: Result, names: List[str]) -> Rows:
    def row(name: str) -> Sequence[str]:
        before, after = base.counts(name), new.counts(name)
        return (name, *numbers(mean(before), mean(after), mean(before)),
                *(deviation(before), deviation(after)) * several)

    several = len(base.runs) + len(new.runs) > 2
    return [('Event', 'Base', 'New', 'Change', 'Percent',
             *('Base spread', 'New spread') * several), *map(row, names)]


def mean_functions(result: Result) -> Dict[Function, int]:
    return {function: mean([run.functions.get(function, 0)
                            for run in result.runs])
            for function in {function for run in result.runs
                             for function in run.functions}}


def function_rows(base: Result, new: Result, limit: int) -> Rows:
    old_counts, new_counts = mean_functions(base), mean_functions(new)
    old_name, new_name = (Path(*result.command[:1]).name
                          for result in (base, new))
    # ./old and ./new are one program, so their functions belong together.
    if all(file != old_name for file, _ in new_counts) and all(
            file != new_name for file, _ in old_counts):
        old_counts = {(new_name if file == old_name else file, name): count
                      for (file, name), count in old_counts.items()}
    pairs = {function: (old_counts.get(function, 0),
                        new_counts.get(function, 0))
             for function in {*old_counts, *new_counts}}
    changed = sorted((-abs(after - before), function)
                     for function, (before, after) in pairs.items()
                     if before != after)
    whole = mean([run.events.get(DEFAULT_EVENT, 0) for run in base.runs])
    return [('Function', 'File', 'Base', 'New', 'Change', 'Of total'), *(
        (name, file, *numbers(*pairs[file, name], whole))
        for _, (file, name) in changed[:limit])]


def has_regressed(name: str, base: Result, new: Result,
                  limit: Fraction) -> bool:
    """Prints the verdict too."""
    before, after = base.counts(name), new.counts(name)
    whole = mean(before)
    change, chance = mean(after) - whole, noise(before, after)
    past = 100 * change > limit * whole
    clear = change > chance
    print(f'{name} changed by {relative(change, whole)}, '
          f'{"past" if past else "within"} the threshold of {float(limit):g}%'
          + f', {"and clear of" if clear else "but within"} the '
          f'{relative(chance, whole)} that the schedules alone could give' *
          bool(past and chance) + '.')
    return past and clear


def caveats(base: Result, new: Result, markdown: bool) -> List[str]:
    quote = markdown_code if markdown else printable
    return [*(f'The {name} command failed with status {result.status}.'
              for name, result in (('base', base), ('new', new))
              if result.status),
            *(f'The {name} run is not repeatable: '
              f'{quote(result.why_unrepeatable)}.'
              for name, result in (('base', base), ('new', new))
              if result.why_unrepeatable),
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
    shared = [name for name in base.event_names if name in new.event_names]
    for name in judged:
        if name not in shared:
            raise SetupError(f'{name!r} is not in both results, which share ' +
                             printable(', '.join(shared)))

    markdown = options.format == 'markdown'
    table = markdown_table if markdown else text_table
    print(table(event_rows(base, new, shared)))
    functions = function_rows(base, new, max(options.functions, 0))
    if len(functions) > 1:
        print(table(functions, 2))
    for caveat in caveats(base, new, markdown):
        print(caveat, end='\n\n')
    if limit is None:
        return 0
    # A program that gave up early has few instructions, and hasn't improved.
    failed = bool(new.status) and new.status != base.status
    for name in judged:
        failed |= has_regressed(name, base, new, limit)
    return STATUS_REGRESSED if failed else 0
