# SPDX-License-Identifier: GPL-2.0-or-later
"""CodSpeed's adapters work under perfvm stat as they do under Callgrind."""

import os
import re
import shutil
import subprocess

import pytest

from harness import compile_program, perfvm
from harness.launcher import GUEST_SOURCES
from harness.launcher_fixtures import in_empty_directory  # noqa: F401
from harness.stat_results import chains, compare, functions, stat
from provision import cache

# Version 6 doesn't support the Node of Debian 12 or 13.
PLUGIN = ('@codspeed/tinybench-plugin@5.7.1', '@codspeed/core@5.7.1',
          'tinybench@4.0.1')


def set_up():
    return cache.entry('codspeed-plugin', PLUGIN, lambda path: subprocess.run(
        ['npm', 'install', '--prefix', path, '--no-save', '--ignore-scripts',
         '--no-audit', '--no-fund', *PLUGIN], check=True))


def compile_answers(arch):
    os.symlink('/usr/include/valgrind', 'valgrind')
    compile_program(arch, 'valgrind-answers.c', 'answers', '-I.')


def misses_of_walk(benchmark):
    found = chains('result.json', '--event=l1d-misses', '--benchmark',
                   benchmark)
    return sum(cost for chain, cost in found.items() if chain[-1] == 'walk')


# Valgrind's header doesn't know LoongArch.
@pytest.mark.parametrize('arch, line', [
    ('x86_64', 64), ('aarch64', 64), ('ppc64le', 128)])
def test_valgrind_seems_to_run_and_a_start_empties_the_caches(arch, line):
    compile_answers(arch)
    run, _ = stat('--arch', arch, '--model-option=prefetch=off', './answers',
                  check=True)
    assert run.stdout == b'1\n'
    assert misses_of_walk('warm') == 0
    assert misses_of_walk('cold') == 8192 // line


def test_valgrind_does_not_run_without_stat():
    compile_answers('x86_64')
    assert perfvm('run', './answers', check=True).stdout == '0\n'


def test_an_adapter_that_runs_no_benchmark_gives_no_figure():
    compile_answers('x86_64')
    run = perfvm('stat', './answers', 'adapter')
    assert run.returncode == 125 and 'nothing was counted' in run.stderr


def own_instructions(benchmark, function):
    count, = (count for name, count in functions(benchmark).items()
              if re.search(rf'\b{function} \S*codspeed.mjs', name))
    return count


def test_the_plugin_for_node():
    shutil.copytree(set_up() / 'node_modules', 'node_modules', symlinks=True)
    shutil.copy(GUEST_SOURCES / 'codspeed.mjs', '.')
    # The plugin names a benchmark by its file's path in the repository.
    subprocess.run(['git', 'init', '-q'], check=True)
    names = [f'codspeed.mjs::{name}' for name in ('short', 'varied', 'long')]
    sizes = {}
    for side, size in ('base', '10000'), ('new', '13000'):
        _, result = stat('--root=host', '--model=off', 'node', 'codspeed.mjs',
                         size, output=side, check=True)
        assert [each['name'] for each in result['benchmarks']] == names
        assert result['events']['instructions:u'] == 0
        short, varied, long = result['benchmarks']
        assert own_instructions(long, 'add') == pytest.approx(
            2 * own_instructions(short, 'add'), rel=0.01)
        sizes[side] = own_instructions(varied, 'mix')
    assert sizes['new'] == pytest.approx(1.3 * sizes['base'], rel=0.01)

    found = compare('base', 'new', '--threshold=1')
    slower, = (each for each in found['benchmarks']
               if each['verdict'] != 'within')
    assert found['fails']
    assert (slower['name'], slower['verdict']) == (names[1], 'regressed')
    event = slower['events'][0]
    assert event['change'] / event['base'] == pytest.approx(0.3, abs=0.02)
    assert slower['functions'][0]['name'] == 'mix'
