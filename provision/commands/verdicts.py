# SPDX-License-Identifier: GPL-2.0-or-later
"""The results of selftests, as a table, TAP or JUnit."""

import collections
from typing import NamedTuple, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from . import printable

PASS, SKIP, FAIL, TIMEOUT = 'ok', 'skip', 'FAIL', 'TIMEOUT'


class Verdict(NamedTuple):
    name: str
    result: str
    log: list[str]

    @property
    def failed(self) -> bool:
        return self.result in (FAIL, TIMEOUT)


# The verdicts of each machine, by its architecture's name.
Verdicts = dict[str, list[Verdict]]


def tally(verdicts: list[Verdict]) -> dict[str, int]:
    return collections.Counter('failed' if verdict.failed else
                               'skipped' if verdict.result == SKIP else
                               'passed' for verdict in verdicts)


def text_table(rows: list[Sequence[str]]) -> str:
    cells = [[printable(cell) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells))
    return ''.join(
        '  '.join([name.ljust(first), *map(str.rjust, rest, widths)]).rstrip()
        + '\n' for name, *rest in cells)


def table(machines: Verdicts) -> str:
    rows: dict[str, dict[str, str]] = collections.defaultdict(dict)
    for machine, verdicts in machines.items():
        for verdict in verdicts:
            rows[verdict.name][machine] = verdict.result
    return text_table([
        ('Test', *machines),
        *((name, *(results.get(machine, '-') for machine in machines))
          for name, results in rows.items()),
        *((kind, *(str(tally(each)[kind]) for each in machines.values()))
          for kind in ('passed', 'skipped', 'failed'))])


def tap(machines: Verdicts) -> str:
    tests = [(machine, verdict) for machine, verdicts in machines.items()
             for verdict in verdicts]
    lines = ['TAP version 13', f'1..{len(tests)}']
    for number, (machine, verdict) in enumerate(tests, start=1):
        name = printable(verdict.name).replace('#', r'\#')
        lines.append(f'{"not " * verdict.failed}ok {number} - {machine}: '
                     f'{name}{" # SKIP" * (verdict.result == SKIP)}')
        if verdict.result != PASS:
            lines += [f'# {printable(line)}' for line in verdict.log]
    return '\n'.join(lines) + '\n'


def junit(machines: Verdicts) -> str:
    root = Element('testsuites')
    for machine, verdicts in machines.items():
        counts = tally(verdicts)
        suite = SubElement(root, 'testsuite', name=machine,
                           tests=str(len(verdicts)),
                           failures=str(counts['failed']),
                           skipped=str(counts['skipped']))
        for verdict in verdicts:
            case = SubElement(suite, 'testcase', classname=machine,
                              name=printable(verdict.name))
            if verdict.result != PASS:
                SubElement(case, 'failure' if verdict.failed else 'skipped',
                           message=verdict.result).text = '\n'.join(
                               map(printable, verdict.log))
    indent(root)
    return tostring(root, encoding='unicode') + '\n'


FORMATS = {'table': table, 'tap': tap, 'junit': junit}
