# SPDX-License-Identifier: GPL-2.0-or-later
"""The commands of docs/history.md work on a small repository."""

import json
import os
import re
import subprocess
import textwrap
from pathlib import Path

import pytest

from harness import CHECKOUT
from harness.launcher import TIMEOUT

PROGRAM = '''
int main(void)
{{
    for (volatile int i = 0; i < {rounds}; i++) {{
    }}
    {end};
}}
'''


def shell(script):
    run = subprocess.run(
        ['sh', '-ec', script], text=True, timeout=TIMEOUT,
        env={**os.environ, 'PATH': f'{CHECKOUT}:{os.environ["PATH"]}'},
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT)
    assert run.returncode == 0, run.stdout
    return run.stdout


@pytest.mark.parametrize('fault, message', [
    ('not C', 'prog] Error'), ('__builtin_abort()', 'killed by signal 6')])
def test_bisecting_and_exporting(fault, message):
    shell('git init -q; git config user.name Test; '
          'git config user.email test@example.org')
    Path('Makefile').write_text('prog: prog.c\n')
    # Git first tries the commit in the middle, which can't be measured.
    for index, size in enumerate((1000, 1001, 1002, 1003, 1004, 1100, 1101)):
        Path('prog.c').write_text(PROGRAM.format(
            rounds=100 * size, end=fault if index == 3 else 'return 0'))
        shell(f'git add .; git commit -qm {size}')
    shell('git tag v1.0 HEAD~6')
    *exports, bisect = map(textwrap.dedent, re.findall(
        r'(?<=\n\n)(?:    .*\n)+', (CHECKOUT / 'docs/history.md').read_text()))

    output = shell(bisect)
    assert f'{shell("git rev-parse HEAD~").strip()} is the first bad' in output
    assert message in output, output

    for block in exports:
        shell(block.splitlines()[0])
    events = json.loads(Path('base.json').read_text())['events']
    assert json.loads(Path('bencher.json').read_text()) == {
        './prog': {event: {'value': count} for event, count in events.items()}}
    assert {entry['unit']: entry['value'] for entry in
            json.loads(Path('action.json').read_text())} == events
