# SPDX-License-Identifier: GPL-2.0-or-later
"""What perfvm stat says of the heap, the kernel, processes and threads."""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import CHECKOUT, compile_program, perfvm
from harness.launcher import GUEST_SOURCES
from harness.launcher_fixtures import in_empty_directory  # noqa: F401
from harness.stat_results import chains, compare, functions, stat
from provision.architectures import ARCHITECTURES

SOURCE = GUEST_SOURCES / 'heap-use.c'
HEAP = 'allocations', 'allocated-bytes', 'peak-heap-bytes'
# churn(), hoard() and odd_ones()
WORK = [2000 + 10 + 3, 121_000 + 100_000 + 5690, 100_000]

on_x86_host = pytest.mark.skipif(platform.machine() != 'x86_64',
                                 reason="it uses the host's compilers")


def line_of(mark):
    text = SOURCE.read_text()
    return text.count('\n', 0, text.index(f'/* {mark} */')) + 1


def heap_of(benchmark):
    return [benchmark['events'].get(event) for event in HEAP]


def work_of(result):
    return next(each for each in result['benchmarks']
                if each['name'] == 'work')


def by_leaf(event, caller, path='result.json', benchmark='work'):
    """The costs under the function `caller`, by the innermost function."""
    costs = {}
    for chain, cost in chains(path, '--event', event,
                              *['--benchmark', benchmark] * bool(benchmark)
                              ).items():
        if caller in chain:
            costs[chain[-1]] = costs.get(chain[-1], 0) + cost
    return costs


def on_host(*command):
    subprocess.run(command, check=True)


@pytest.mark.parametrize('arch', ARCHITECTURES)
@pytest.mark.parametrize('flags', [(), ('-static',)], ids=['shared', 'static'])
def test_counts_follow_from_the_source(arch, flags):
    compile_program(arch, SOURCE, 'program', *flags)
    run, result = stat('--arch', arch, './program', check=True)
    work = work_of(result)
    assert heap_of(work) == WORK
    assert by_leaf('allocations', 'main') == {
        'churn': 2000, 'hoard': 10, 'odd_ones': 2, 'get': 1}
    assert by_leaf('peak-heap-bytes', 'main') == {'hoard': 100_000}
    assert by_leaf('page-faults', 'touch') == {'page fault': 100}
    # The kernel's own count
    assert work['events']['page-faults'] == int(run.stdout)
    kernel = by_leaf('instructions:k', 'log_lines')
    assert kernel['write'] > 0.9 * sum(kernel.values())
    for event in 'instructions:k', 'l1d-misses:k':
        assert sum(chains('result.json', '--event', event, '--benchmark',
                          'work').values()) == work['events'][event]


@on_x86_host
def test_the_heap_is_as_dhat_has_it():
    on_host('gcc', '-O2', '-DPERFVM_NO_REQUESTS', '-o', 'program', SOURCE)
    # From a file, stdio's buffer would follow the file system's block size.
    text = '\n'.join(map(str, range(5000, 0, -7)))
    for command in ['./program'], ['/usr/bin/sed', '-E', r's/(.)\1/&&/']:
        log = subprocess.run(
            [shutil.which('valgrind'), '--tool=dhat',
             '--dhat-out-file=/dev/null', *command], input=text,
            capture_output=True, text=True, env={'LC_ALL': 'C'}).stderr
        total, count, peak = re.search(
            r'Total: +(\d+) bytes in (\d+) blocks\n.*At t-gmax: (\d+) ',
            log.replace(',', '')).groups()
        _, result = stat('--root=host', '--env=LC_ALL=C', '--model=off',
                         *command, input=text.encode(), check=True)
        assert heap_of(result) == [int(count), int(total), int(peak)]


@on_x86_host
@pytest.mark.parametrize('build', [
    ('musl-gcc',), ('musl-gcc', '-static'), ('gcc', '-lmimalloc'),
    ('gcc', '-static', '-ljemalloc', '-lm')], ids=' '.join)
def test_other_allocators(build):
    on_host(build[0], '-O2', '-o', 'program', SOURCE, *build[1:])
    _, result = stat('--root=host', '--model=off', './program', check=True)
    assert heap_of(work_of(result)) == WORK


@on_x86_host
@pytest.mark.parametrize('name, compiler, source', [
    ('new.cc', ['g++', '-O2'], """
        int *volatile last;
        __attribute__((noinline)) void work() {
            try { last = new int[1ul << 50]; } catch (...) {}
            for (int i = 0; i < 100; i++) { last = new int[5]; delete[] last; }
        }
        int main() { work(); }"""),
    ('boxes.rs', ['/usr/bin/rustc', '-O'], """
        #[inline(never)] #[no_mangle] pub fn work() {
            for i in 0..100 {
                let block = Box::new([i; 5]);
                unsafe { std::ptr::read_volatile(&&*block as &&[i32; 5]); }
            }
        }
        fn main() { work(); }""")], ids=['C++', 'Rust'])
def test_other_languages(name, compiler, source):
    Path(name).write_text(source)
    on_host(*compiler, '-o', 'program', name)
    _, result = stat('--root=host', '--model=off', '--only=work', './program',
                     check=True)
    assert heap_of(result) == [100, 2000, 20]


@on_x86_host
@pytest.mark.parametrize('kind', ['stripped', 'go', 'no calls'])
def test_an_unseen_allocator_is_not_measured(kind):
    if kind == 'go':
        subprocess.run(
            ['go', 'build', '-o', 'program', GUEST_SOURCES / 'inlined.go'],
            check=True, env=dict(os.environ, GOCACHE=os.path.abspath('go'),
                                 CGO_ENABLED='0'))
    else:
        compile_program('x86_64', SOURCE, 'program', '-DPERFVM_NO_REQUESTS',
                        *['-static', '-s'] * (kind == 'stripped'))
    run, result = stat('--model=off', *['--calls=off'] * (kind == 'no calls'),
                       './program', check=True)
    assert heap_of(result) == [None] * 3
    assert set(result['not_measured']) == set(HEAP)
    assert re.search(rb'allocations +not measured', run.stderr)
    judged = perfvm('compare', '--threshold=allocations=1',
                    *['result.json'] * 2)
    assert judged.returncode == 125 and 'was not measured' in judged.stderr


def test_a_program_that_allocates_nothing_has_zeros():
    assert heap_of(stat('--model=off', 'true')[1]) == [0, 0, 0]


@pytest.mark.parametrize('kind, event, expected', [
    ('ALLOCATION', 'allocations', {'name': 'churn', 'change': 1000}),
    ('PEAK', 'peak-heap-bytes', {'name': 'hoard', 'change': 100_000}),
    ('SYSTEM_CALL', 'instructions:k',
     {'name': 'log_lines', 'callee': 'write', 'calls': 4000})])
def test_a_planted_regression_is_caught_and_placed(kind, event, expected):
    for name, plant in ('base', 'NONE'), ('new', kind):
        compile_program('x86_64', SOURCE, 'program', f'-DPLANT={plant}')
        stat('--model=off', './program', output=name, check=True)
    comparison = compare('base', 'new', f'--threshold=work/{event}=5')
    work = work_of(comparison)
    first = work['functions'][0]
    assert comparison['fails'] and work['verdict'] == 'regressed'
    assert {key: first[key] for key in expected} == expected
    assert first['line'] == line_of(kind)


def test_a_fault_is_at_the_line_that_touched_the_page():
    compile_program('x86_64', SOURCE, 'program')
    _, result = stat('--model=off', './program', check=True)
    work = work_of(result)
    names = [function['name'] for function in work['functions']]
    calls = [row.split() for row in work['profile']['calls'].split(';')]
    assert [(int(row[3]), int(row[5])) for row in calls if row[:2] == [
        str(names.index(name) + 1) for name in ('touch', 'page fault')
    ]] == [(line_of('FAULT'), 100)]


@pytest.mark.parametrize('arch', ARCHITECTURES)
def test_kernel_functions(arch):
    compile_program(arch, SOURCE, 'program')
    _, result = stat('--arch', arch, '--model=off', '--kernel-functions',
                     './program', check=True)
    work = work_of(result)
    costs = by_leaf('instructions:k', 'log_lines')
    # Nearly all of the system call's instructions are in named functions.
    assert costs.get('write', 0) < 0.01 * sum(costs.values())
    assert costs['vfs_write'] > 20_000 and costs['write_null'] >= 1000
    assert sum(chains('result.json', '--event=instructions:k',
                      '--benchmark=work').values()) == (
        work['events']['instructions:k'])


@pytest.fixture
def parties():
    compile_program('x86_64', 'two-parties.c', 'client', '-pthread')
    shutil.copy('client', 'a-server-with-a-long-name')
    return '--model=off', './client', './a-server-with-a-long-name'


@pytest.mark.parametrize('cpus', ['1', '2'])
def test_programs_and_threads_are_kept_apart(parties, cpus):
    run, whole = stat('--smp', cpus, *parties, check=True)
    threads = {(row['program'], row['name']): row['events']
               for row in whole['threads']}
    server = 'a-server-with-a-long-name'
    assert set(threads) == {('client', 'client'), (server, server[:15]),
                            (server, 'helper')}
    assert re.search(rb'long-name +helper +3,00\d,\d{3} ', run.stderr)
    for event in 'instructions:u', 'allocations':
        assert whole['events'][event] == sum(
            events[event] for events in threads.values())

    _, part = stat('--smp', cpus, '--process=a-server*', *parties, check=True)
    assert 'serve' in functions(part) and 'ask' not in functions(part)
    for event in 'instructions:u', 'instructions:k':
        assert part['events'][event] == sum(
            events[event] for (program, _), events in threads.items()
            if program == server)

    _, part = stat('--smp', cpus, '--thread=help*', *parties, check=True)
    assert 'serve' not in functions(part)
    assert part['events']['instructions:u'] == (
        threads[server, 'helper']['instructions:u'])


def test_the_kernels_work_after_a_switch_is_the_woken_threads(parties):
    """Only a read copies to a program, whichever thread ran before."""
    stat('--kernel-functions', *parties, check=True)
    copies = {chain: cost for chain, cost in
              chains('result.json', '--event=instructions:k').items()
              if chain[-1] == 'copy_page_to_iter' and
              {'serve', 'ask'} & set(chain)}
    assert {chain[-2] for chain in copies} == {'read'}
    assert sum(cost for chain, cost in copies.items() if 'serve' in chain) > (
        10 * sum(cost for chain, cost in copies.items() if 'ask' in chain))


@pytest.mark.parametrize('option', ['process', 'thread'])
def test_a_pattern_that_matches_nothing_is_an_error(option):
    run = perfvm('stat', f'--{option}=nobody', '--model=off', 'true')
    assert run.returncode == 125
    assert f'no {option} that ran matches --{option}' in run.stderr


@pytest.mark.parametrize('old', sorted(
    path.name for path in (CHECKOUT / 'tests/states').glob('stat-*.json')))
def test_an_earlier_result_compares_with_a_new_one(old):
    stat('true', check=True)
    comparison = compare(CHECKOUT / 'tests/states' / old, 'result.json',
                         '--event=instructions:k', '--allow-missing')
    unnamed, = (each for each in comparison['benchmarks'] if not each['name'])
    assert unnamed['functions_event'] == 'instructions:u'
    assert 'allocations' not in [row['name'] for row in unnamed['events']]
