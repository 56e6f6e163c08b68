# SPDX-License-Identifier: GPL-2.0-or-later
"""perfvm stat and compare, on real compilers' output and beside Callgrind."""

import collections
import os
import platform
import re
import subprocess
from pathlib import Path

import pytest

from harness import perfvm
from harness.launcher import GUEST_SOURCES
from harness.launcher_fixtures import in_empty_directory  # noqa: F401
from harness.stat_results import chains, compare, functions, stat

pytestmark = pytest.mark.skipif(platform.machine() != 'x86_64',
                                reason="they use the host's compilers")


def run(*command, **keywords):
    return subprocess.run(command, check=True, text=True,
                          stdout=subprocess.PIPE, **keywords).stdout


def build(language, name, extra):
    source = GUEST_SOURCES / f'inlined.{language}'
    if language == 'cc':
        run('g++', '-O2', '-g', '-static', f'-DEXTRA={extra:d}', '-o', name,
            source)
    elif language == 'rs':
        run('/usr/bin/rustc', '-O', '-g', *['--cfg=extra'] * extra, '-o', name,
            source)
    else:
        Path('inlined.go').write_text(source.read_text().replace(
            'extra = false', f'extra = {str(extra).lower()}'))
        run('go', 'build', '-o', name, 'inlined.go', env=dict(
            os.environ, GOCACHE=os.path.abspath('go'), CGO_ENABLED='0'))
    return next(number for number, line in enumerate(
        source.read_text().splitlines(), 1) if line.endswith('planted'))


@pytest.mark.parametrize('language, function, caller', [
    ('cc', 'shop::ByWeight::price(', 'shop::checkout('),
    ('rs', 'inlined::price', 'inlined::main'), ('go', 'main.price', 'main.')])
def test_a_regression_in_an_inlined_function(language, function, caller):
    for name, extra in ('old', False), ('new', True):
        line = build(language, name, extra)
        stat(f'./{name}', output=f'{name}.json', check=True)
    first = compare('old.json', 'new.json')['benchmarks'][0]['functions'][0]
    assert first['name'].startswith(function) and 'weigh' in first['inlined']
    assert (Path(first['source']).name, first['line']) == (
        f'inlined.{language}', line)
    assert first['caller'].startswith(caller)
    text = perfvm('compare', 'old.json', 'new.json', '--threshold=1',
                  env={**os.environ, 'COLUMNS': '80'})
    rows = text.stdout.split('\n\n')[1].splitlines()
    assert text.returncode == 1 and f'at inlined.{language}:{line},' in rows[2]
    assert max(map(len, rows)) <= 80


def test_goroutines_keep_their_callers():
    build('go', 'program', False)
    stat('--smp=2', './program', check=True)
    costs = collections.Counter()
    for chain, cost in chains().items():
        if chain[-1] == 'main.price':
            costs[tuple(name for name in chain if re.fullmatch(
                r'main\.(main|clerk|descend)', name))] += cost
    third = pytest.approx(sum(costs.values()) / 3, rel=0.001)
    assert costs == {('main.main',): third, ('main.clerk',): third,
                     ('main.clerk', 'main.descend'): third}


def test_a_stripped_go_program_has_its_names():
    build('go', 'program', False)
    _, whole = stat('./program', check=True)
    run('strip', 'program')
    _, stripped = stat('./program', check=True)
    assert functions(stripped)['main.price'] == pytest.approx(
        functions(whole)['main.price'], rel=0.001)


@pytest.mark.parametrize('name', [
    'takes_callback', 'returns_text', 'generic', 'generic<long>', 'hidden',
    'takes_callback(void (*)(int))', 'an_alias', '_Z11an_originalv'])
def test_only_finds_a_function_by_any_of_its_names(name):
    run('g++', '-O1', '-o', 'program', GUEST_SOURCES / 'names.cc')
    _, result = stat('--model=off', '--only', name, './program', check=True)
    assert 10_000 < result['events']['instructions:u'] < 70_000


def annotate(path, inclusive):
    """By Valgrind's own reader. It names each clone and depth of recursion."""
    counts = collections.Counter()
    for count, name in re.findall(r'^ *([\d,]+) +[^:\n]*:(.+) \[.*\]$', run(
            'callgrind_annotate', '--auto=no', '--threshold=100', '--show=Ir',
            '--show-percs=no', f'--inclusive={inclusive}', path), re.M):
        plain = re.sub(r"\.\w+\.\d+|\.cold| \[clone .*?\]|'\d+", '', name)
        count = int(count.replace(',', ''))
        if inclusive == 'no':
            counts[plain] += count
        elif "'" not in name:
            counts[plain] = max(counts[plain], count)
    return counts


def differs_by_design(name):
    """docs/stat.md gives these two reasons."""
    return re.match('__(mem|str)', name) or re.search(
        r'\trep (stos|movs)', run('objdump', '-C', f'--disassemble={name}',
                                  'program'))


@pytest.mark.parametrize('source, region', [
    ('inlined.cc', 'shop::checkout*'), ('call-shapes.c', 'recurse'),
    ('call-shapes.c', 'ping'), ('call-shapes.c', 'land')])
def test_each_function_equals_callgrinds(source, region):
    run('g++' if source.endswith('cc') else 'gcc', '-O2', '-static', '-o',
        'program', GUEST_SOURCES / source)
    run('env', '-i', 'valgrind', '-q', '--tool=callgrind',
        f'--toggle-collect={region}', './program')
    path = min(Path().glob('callgrind.out.*'), key=lambda p: int(p.suffix[1:]))
    _, result = stat('--only', region, './program', check=True)
    perfvm('export', '-o', 'exported', 'result.json', check=True)
    ours, theirs = annotate('exported', 'no'), annotate(path, 'no')
    assert ours == +collections.Counter(functions(result))
    unequal = {name for name in ours | theirs if ours[name] != theirs[name]}
    assert all(map(differs_by_design, unequal))
    assert len(unequal) <= len(ours) / 8

    inclusive = functions(result, 'inclusive')
    exported = annotate('exported', 'yes')
    theirs_in_all = annotate(path, 'yes')
    callers = {name for chain in chains() if chain[-1] in unequal | {
        '[other calls]'} for name in chain}
    slack = sum(abs(ours[name] - theirs[name]) for name in unequal)
    for name in ours.keys() - unequal:
        assert inclusive[name] == exported[name], name
        assert inclusive[name] == pytest.approx(
            theirs_in_all[name], abs=slack * (name in callers)), name
