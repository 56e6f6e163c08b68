# SPDX-License-Identifier: GPL-2.0-or-later
"""No guest upsets perfvm stat, and no file the commands that read results."""

import json
import os
import random
import re
import subprocess
from pathlib import Path

from harness import CHECKOUT, compile_program
from harness.launcher import TIMEOUT
from harness.launcher_fixtures import in_empty_directory  # noqa: F401
from harness.stat_results import functions, stat


def launch(build, *arguments):
    """A result lasts as long as its process, so nothing frees it."""
    run = subprocess.run(
        [build / 'launcher/perfvm', *arguments], stdin=subprocess.DEVNULL,
        capture_output=True, timeout=TIMEOUT,
        env={**os.environ, 'ASAN_OPTIONS': 'detect_leaks=0'})
    assert not re.search(b'Sanitizer|runtime error|CRITICAL', run.stderr), (
        run.stderr.decode(errors='replace'))
    return run


def test_forged_requests(sanitized_build, seed):
    compile_program('x86_64', 'forged-requests.c', 'forger')
    compile_program('x86_64', 'call-shapes.c', 'shapes')
    run = launch(sanitized_build, 'stat', '-o', 'result.json', 'sh', '-c',
                 f'./shapes; ./forger {seed}; ./shapes')
    assert run.returncode == 0, run.stderr
    result = json.loads(Path('result.json').read_text())
    # A forged piece of a file is a gap in the files, and rightly gets a note.
    result['notes'] = [note for note in result['notes']
                       if 'could not send' not in note]
    for part in result, *result['benchmarks']:
        functions(part)


def test_damaged_results(sanitized_build, seed):
    compile_program('x86_64', 'requests.c', 'harness')
    stat('./harness', output='whole', check=True)
    generator = random.Random(seed)
    text = Path(generator.choice([
        'whole', 'whole', CHECKOUT / 'tests/states/stat-1.json'])).read_text()
    tokens = re.findall(r'\w+|\W', text)
    numbers = [i for i, token in enumerate(tokens) if token.isdigit()]
    statuses = set()
    for _ in range(12):
        damaged = tokens.copy()
        for _ in range(generator.randint(1, 3)):
            damaged[generator.choice(numbers)] = generator.choice([
                '0', '1', '2', '3', '99999', str(2**63 - 1), str(2**64), '-1'])
        if generator.random() < 0.3:
            damaged[generator.randrange(len(tokens))] = generator.choice(
                ['', 'null', '[]', '{}', '"', '\\', '\\ud800', ';'])
        Path('damaged').write_text(''.join(damaged))
        form = generator.choice(['text', 'markdown', 'json', 'html'])
        for command in (
                ['compare', '--threshold=1', f'--format={form}',
                 *generator.sample(['whole', 'damaged'], 2)],
                ['export', 'damaged'], ['flamegraph', 'damaged'],
                ['export', '--format=folded', 'damaged']):
            statuses.add(launch(sanitized_build, *command).returncode)
    assert {0, 125} <= statuses <= {0, 1, 125}
