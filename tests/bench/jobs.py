# SPDX-License-Identifier: GPL-2.0-or-later
"""The host's programs that perfvm stat and Valgrind are timed on."""

import subprocess
from typing import NamedTuple, Optional

from harness import CHECKOUT
from harness.stat_programs import write_programs

PERL = r'''
my %counts;
for my $i (1 .. 500000) {
    my $word = sprintf '%x', $i * 7919 % 10007;
    $counts{$word}++ if $word =~ /[a-c]\d/;
}
print scalar(keys %counts), "\n";
'''


class Job(NamedTuple):
    command: tuple
    # The most that it may take over Valgrind: with nothing but instructions,
    # with the model, and with calls too.
    limits: tuple[Optional[float], ...] = (1, 1.25, 0.6)


def write_jobs(directory):
    """Cachegrind takes 3 s or more over each, but for the last two."""
    commands = write_programs(directory, 2_000_000, 100_000, 600_000)
    words = (directory / 'words').read_text()
    (directory / 'fewer-words').write_text(words[:1_500_000])
    (directory / 'script.pl').write_text(PERL)
    source = CHECKOUT / 'tests/guest/floating-point.c'
    for command in (('gcc', '-O3', '-o', 'floating-point', source, '-lm'),
                    ('gcc', '-E', '-P', '-o', 'unit.i', source)):
        subprocess.run(command, cwd=directory, check=True)
    compiler = subprocess.check_output(['gcc', '-print-prog-name=cc1'],
                                       text=True).strip()
    floating = 1.5, None, 0.6
    return {
        **{name: Job(command) for name, command in commands.items()},
        'xz': Job(('xz', '-c', 'fewer-words')),
        'perl': Job(('perl', 'script.pl')),
        'cc1': Job((compiler, '-quiet', '-O3', 'unit.i', '-o', '/dev/null')),
        'scalar': Job(('./floating-point', 'scalar', '250000'), floating),
        'vector': Job(('./floating-point', 'vector', '500'), floating),
        'one second': Job(('gzip', '-1c', 'fewer-words', 'fewer-words',
                           'fewer-words'), (None, None, None)),
        'true': Job(('true',), (2, 2, 2))}
