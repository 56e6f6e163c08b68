# SPDX-License-Identifier: GPL-2.0-or-later
"""The host's programs that perfvm stat and Valgrind are timed on."""

import shutil
import subprocess

from harness import CHECKOUT
from harness.stat_programs import write_programs

PERL = r'''
my %counts;
for my $i (1 .. $ARGV[0]) {
    my $word = sprintf '%x', $i * 7919 % 10007;
    $counts{$word}++ if $word =~ /[a-c]\d/;
}
print scalar(keys %counts), "\n";
'''

JAVASCRIPT = '''
const rows = [];
for (let i = 0; i < process.argv[2]; i++)
    rows.push({id: i * 7919 % 10007, name: i.toString(36)});
const copy = JSON.parse(JSON.stringify(rows));
console.log(copy.sort((a, b) => a.id - b.id)[0].name);
'''


def write_jobs(directory, scale):
    """Return each job's command. Most take Cachegrind about 2 s at scale 1."""
    def scaled(size):
        return max(1, round(size * scale))

    commands = write_programs(directory, scaled(1_000_000), scaled(50_000),
                              scaled(300_000))
    words = (directory / 'words').read_text()
    (directory / 'fewer-words').write_text(words[:scaled(750_000)])
    (directory / 'script.pl').write_text(PERL)
    (directory / 'script.js').write_text(JAVASCRIPT)
    source = CHECKOUT / 'tests/guest/floating-point.c'
    for command in (('gcc', '-O3', '-o', 'floating-point', source, '-lm'),
                    ('gcc', '-O3', '-march=x86-64-v3', '-o', 'fused', source,
                     '-lm'),
                    ('g++', '-O2', '-o', 'large-data',
                     source.with_name('large-data.cc')),
                    ('gcc', '-E', '-P', '-o', 'unit.i', source)):
        subprocess.run(command, cwd=directory, check=True)
    compiler = subprocess.check_output(['gcc', '-print-prog-name=cc1'],
                                       text=True).strip()
    return {
        'gzip': commands['gzip'],
        'sqlite3': commands['sqlite3'],
        'Python': commands['python'],
        'xz': ('xz', '-c', 'fewer-words'),
        'Perl': ('perl', 'script.pl', str(scaled(250_000))),
        'cc1': (compiler, '-quiet', '-O3', 'unit.i', '-o', '/dev/null'),
        'Node': (shutil.which('node'), 'script.js', str(scaled(60_000))),
        'C++ with large data': ('./large-data', str(scaled(2_000_000))),
        'Floating point': ('./floating-point', 'scalar', str(scaled(125_000))),
        'Vectors': ('./floating-point', 'vector', str(scaled(250))),
        'AVX with FMA': ('./fused', 'vector', str(scaled(400)))}
