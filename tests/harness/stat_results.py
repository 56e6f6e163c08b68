# SPDX-License-Identifier: GPL-2.0-or-later
"""Run perfvm stat, and read what it stores."""

import json
from pathlib import Path

from .launcher import perfvm


def stat(*arguments, output='result.json', **keywords):
    output = Path(output).absolute()
    run = perfvm('stat', '-o', output, *arguments, text=False, **keywords)
    return run, json.loads(output.read_text())


def functions(result, key='instructions'):
    """By name. They must add up, and all be placed."""
    counts = {}
    for row in result['functions']:
        counts[row['name']] = counts.get(row['name'], 0) + row[key]
    assert '[not placed]' not in counts and not result['notes']
    assert result['events']['instructions:u'] == sum(
        row['instructions'] for row in result['functions'])
    return counts


def chains(path='result.json', *options):
    """Each chain of calls, as a tuple, and the cost of its last function."""
    folded = perfvm('export', '--format=folded', '--all-chains', *options,
                    path, check=True)
    return {tuple(chain.split(';')): int(cost) for chain, cost in
            (line.rsplit(' ', 1) for line in folded.stdout.splitlines())}


def compare(*arguments, **keywords):
    run = perfvm('compare', '--format=json', *arguments, **keywords)
    assert run.returncode < 2, run.stderr
    return json.loads(run.stdout)
