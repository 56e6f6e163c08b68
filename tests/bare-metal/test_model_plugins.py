# SPDX-License-Identifier: GPL-2.0-or-later
"""The model beside QEMU's cache plugin, and a model of a user's own."""

import bisect
import re
from itertools import accumulate

import pytest

from harness import CHECKOUT
from harness.amd import (EN, INT, NMI_TO_HANDLER, OS, RANGE, ctr, machine_with,
                         program_counter, report_msrs, results)
from harness.bare_metal import plugin_path, refusal
from harness.model_plugins import build_model

L1D_ACCESSES, L1D_MISSES, BRANCH_MISSES = 0x40, 0xc860, 0xc3


def plugin(name, *options):
    path = plugin_path('x86_64', name)
    return '-plugin', ','.join([str(path), *options])


def counting(event, assembly):
    return program_counter(0, event | OS | EN) + assembly + report_msrs(ctr(0))


# Seeded loads and stores all over 64 KiB, which is twice the cache.
SCATTER = '''
    mov $500000, %esi; mov $1, %edi
1:  imul $1664525, %edi, %edi; add $1013904223, %edi
    mov %edi, %eax; shr $18, %eax
    mov SPARE(,%eax,4), %edx
    xor $0x1555, %eax
    mov %edx, SPARE(,%eax,4)
    dec %esi; jnz 1b
'''


def test_l1d_misses_are_those_of_qemus_cache_plugin():
    with machine_with(
            counting(L1D_MISSES, SCATTER), '-d', 'plugin',
            *plugin('perfvm-model', 'prefetch=off'),
            *plugin('cache', 'dcachesize=32768', 'dassoc=8',
                    'dblksize=64')) as machine:
        ours, = machine.results()
        theirs = re.search(r'^0 +\d+ +(\d+) ', machine.log(), re.M)
    assert ours == pytest.approx(int(theirs[1]), rel=0.02) and ours > 400_000


def copy(words):
    return (f'mov $SPARE, %esi; mov $SPARE + 0x100000, %edi; '
            f'mov ${words}, %ecx; rep movsl\n')


def test_a_string_instruction_longer_than_the_log_is_exact():
    assert results(counting(L1D_ACCESSES, copy(100_000)),
                   *plugin('perfvm-model')) == [200_000]


def test_an_overflow_stops_a_string_instruction_where_it_happens():
    assert results(
        NMI_TO_HANDLER +
        program_counter(0, L1D_ACCESSES | OS | INT | EN, RANGE - 2 * 30_000) +
        copy(100_000) + 'done\nnmi: mov %ecx, %ebx; report %ebx\n',
        *plugin('perfvm-model')) == [70_000]


# Each instruction, its bytes, and its loads and stores of 32 bits. BOUND makes
# its own in a helper.
LAP = [('mov SPARE, %eax', 5, 1, 0), ('nop', 1, 0, 0),
       ('add %eax, SPARE', 6, 1, 1), ('bound %eax, SPARE', 6, 2, 0),
       ('push %eax', 1, 0, 1), ('pop %eax', 1, 1, 0), ('nop', 1, 0, 0)]


def overflow(event, period, lap):
    """Loop until the interrupt. Report the lap, and the offset in it."""
    return (NMI_TO_HANDLER + 'xor %esi, %esi; movl $0, SPARE; '
            'movl $0, SPARE + 4\n' +
            program_counter(0, event | OS | INT | EN, RANGE - period) +
            f'1: {lap}; inc %esi; jmp 1b\n'
            'nmi: pop %ebx; sub $1b, %ebx; report %esi; report %ebx\n')


def check_overflow(period, per_load, per_store, *options):
    texts, sizes, loads, stores = zip(*LAP)
    events = list(accumulate(per_load * load + per_store * store
                             for load, store in zip(loads, stores)))
    laps, rest = divmod(period - 1, events[-1])
    offset = sum(sizes[:bisect.bisect(events, rest) + 1])
    assert results(overflow(L1D_ACCESSES, period, '; '.join(texts)),
                   *options) == [laps, offset], period


def test_a_long_period_ends_on_its_instruction():
    for period in range(54_321, 54_321 + 7):
        check_overflow(period, 1, 1, *plugin('perfvm-model'))


def test_a_long_period_of_mispredictions_ends_on_its_branch():
    """No call comes before this return, so it misses in each lap."""
    assert results(overflow(BRANCH_MISSES, 12_345, 'push $2f; ret; 2: nop'),
                   *plugin('perfvm-model')) == [12_344, 6]


def weighted_model(directory, *flags):
    return '-plugin', build_model(
        CHECKOUT / 'tests/functional/weighted-model.c', directory,
        '-DWEIGHTS=0,0,0,0,5', *flags)


def test_a_model_that_lacks_counts_once_gets_exact_samples(tmp_path):
    model = weighted_model(tmp_path)
    for period in range(10_001, 10_026, 5):
        check_overflow(period, 5, 0, *model)


def test_a_model_of_an_older_version_is_refused(tmp_path):
    message = refusal('x86_64', *weighted_model(tmp_path, '-DOLD_VERSION=3'))
    assert 'for version 3' in message and 'compile the model again' in message


def test_a_count_of_the_model_survives_migration():
    source = (program_counter(0, L1D_ACCESSES | OS | EN) + copy(1000) +
              'checkpoint\n' + copy(1000) + report_msrs(ctr(0)))
    with machine_with(source, *plugin('perfvm-model')) as machine:
        machine.results()
        machine.migrate()
        assert machine.results() == [4000]


@pytest.fixture(scope='module')
def example(tmp_path_factory):
    return '-plugin', build_model(CHECKOUT / 'plugins/example-model.c',
                                  tmp_path_factory.mktemp('example'))


def test_the_example_feeds_the_counters_that_it_has(example, capfd):
    # Source and destination evict each other from a direct-mapped cache.
    assert results(counting(L1D_MISSES, copy(1000)) +
                   counting(BRANCH_MISSES, copy(1000)), *example) == [2000, 0]
    assert 'is not in the model that is loaded' in capfd.readouterr().err


def test_a_second_model_is_refused(example):
    assert 'a machine has one PMU model' in refusal(
        'x86_64', *plugin('perfvm-model'), *example)


def test_a_bad_geometry_is_refused():
    assert 'l1d=48K/8: l1d needs' in refusal(
        'x86_64', *plugin('perfvm-model', 'l1d=48K/8'))
