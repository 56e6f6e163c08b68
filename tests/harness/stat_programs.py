# SPDX-License-Identifier: GPL-2.0-or-later
"""Three real programs for perfvm stat, with work in proportion to a size."""

import random

PACKAGES = ('--package=gzip', '--package=sqlite3', '--package=python3-minimal')

SQL = '''
create table t(key integer, text text);
with recursive n(i) as (select 1 union all select i + 1 from n where i < {0})
insert into t select random() % 1000, hex(randomblob(8)) from n;
create index by_text on t(text);
select count(distinct key), max(text) from t;
'''

# The order of a set of strings follows the interpreter's random seed.
SCRIPT = '''
counts = {{}}
for i in range({0}):
    word = str(i * 7919 % 10007)
    counts[word] = counts.get(word, 0) + 1
print(sorted(set(counts), key=len)[:3])
'''


def write_programs(directory, gzip, sqlite3, python):
    """Return each one's command."""
    generator = random.Random(1)
    words = [generator.randbytes(4).hex() for _ in range(2000)]
    (directory / 'words').write_text(' '.join(generator.choices(words,
                                                                k=gzip)))
    (directory / 'query.sql').write_text(SQL.format(sqlite3))
    (directory / 'script.py').write_text(SCRIPT.format(python))
    return {'gzip': ('gzip', '-9c', 'words'),
            'sqlite3': ('sqlite3', ':memory:', '.read query.sql'),
            'python': ('python3', 'script.py')}
