# SPDX-License-Identifier: GPL-2.0-or-later
"""The model's events, through each core PMU, against what theory says."""

import pytest

from harness.machines import ONE_CPU, X86, for_each_arch, on
from harness.perf import (analyse, instruction_addresses, known_program,
                          percentages, record, sample_addresses, stat,
                          symbol_addresses)
from harness.pmus import PMUS

LOADS, L1D_MISSES = 'L1-dcache-loads:u', 'L1-dcache-load-misses:u'

# The C library's start, and the lines that timer interrupts evict.
SLACK = 0.02

on_each_arch = on(*ONE_CPU.values())


def count(guest, event, *arguments):
    program = guest.compile('misses.c', '-static')
    return sum(stat(guest, event, ' '.join(map(str, (program, *arguments)))))


def missed_share(guest, event, places, stride, loads=1_000_000):
    rounds = loads // places
    return count(guest, event, 'sweep', places, stride, rounds) / (
        places * rounds)


@on_each_arch
def test_a_sweep_misses_a_level_only_if_it_does_not_fit(guest):
    caches = PMUS[guest.arch].caches
    for event, size in (L1D_MISSES, caches.l1d), (caches.l2_misses, caches.l2):
        lines = size // caches.line
        fits = missed_share(guest, event, lines // 2, caches.line)
        cold = lines // 2 / 1_000_000
        assert 0.9 * cold < fits < cold + SLACK, event
        assert missed_share(guest, event, 2 * lines, caches.line) == (
            pytest.approx(1, abs=SLACK)), event


@on_each_arch
def test_a_conflict_stride_thrashes_one_set(guest):
    caches = PMUS[guest.arch].caches
    stride = caches.l1d // caches.l1d_ways
    assert missed_share(guest, L1D_MISSES, caches.l1d_ways, stride) < SLACK
    assert missed_share(guest, L1D_MISSES, caches.l1d_ways + 1, stride) == (
        pytest.approx(1, abs=SLACK))


@on_each_arch
def test_a_page_stride_exceeds_the_tlb(guest):
    page = PMUS[guest.arch].caches.page
    assert missed_share(guest, 'dTLB-load-misses:u', 32, page) < SLACK
    assert missed_share(guest, 'dTLB-load-misses:u', 4096, page) == (
        pytest.approx(1, abs=SLACK))


@on_each_arch
def test_regular_branches_are_learned_and_random_ones_are_not(guest):
    laps = 1_000_000
    shares = [count(guest, 'branch-misses:u', name, laps) / laps
              for name in ('pattern', 'random', 'cycle', 'scatter')]
    assert shares == pytest.approx([0, 0.5, 0, 0.5], abs=SLACK)


@on_each_arch
def test_returns_miss_below_the_depth_of_their_stack(guest):
    rounds = 5000
    shallow, deep = (count(guest, 'branch-misses:u', 'recurse', depth, rounds)
                     / rounds for depth in (8, 100))
    assert shallow < 2
    # And the branch that ends the recursion is too rare to learn.
    assert deep == pytest.approx(101 - 32 + 1, abs=4)


@on_each_arch
def test_accesses_are_exact_and_filter_by_privilege(guest):
    program = known_program(guest, 'data_misses', 1000,
                            source='known-misses.S')
    assert stat(guest, LOADS, program) == [1000]
    assert stat(guest, L1D_MISSES, program) == [1000]
    # It takes a page fault for each.
    assert stat(guest, 'L1-dcache-loads:k', program)[0] > 20 * 1000


@on_each_arch
@pytest.mark.parametrize('event', [LOADS, L1D_MISSES])
def test_each_sample_follows_the_load_that_missed(guest, event):
    program = known_program(guest, 'data_misses', 1000,
                            source='known-misses.S')
    record(guest, f'--per-thread -e {event} -c 7', program)
    address = symbol_addresses(guest.dir / program)['after_load']
    assert sample_addresses(guest) == [address] * (1000 // 7)


@on_each_arch
def test_each_sample_follows_the_instruction_whose_fetch_missed(guest):
    pieces, period = 100, 7
    program = known_program(guest, 'code_misses', pieces,
                            source='known-misses.S')
    second = instruction_addresses(guest.dir / program, 'code_misses')[1]
    record(guest, f'--per-thread -e L1-icache-load-misses:u -c {period}',
           program)
    samples = sample_addresses(guest)
    # An interrupt's handler can evict the line that a piece is in.
    assert len(samples) >= pieces // period
    assert sum((address - second) % 512 == 0
               for address in samples) >= 0.7 * len(samples), samples


@on_each_arch
def test_branch_misses_are_sampled(guest):
    program = guest.compile('misses.c', '-static')
    record(guest, '-e branch-misses:u -c 1009', f'{program} random 400000')
    assert len(sample_addresses(guest)) == pytest.approx(200_000 / 1009,
                                                         rel=0.05)
    assert percentages(analyse(guest, 'report --stdio'))['branch'] > 95


@on_each_arch
def test_arming_the_model_changes_no_exact_count(guest):
    program = known_program(guest, 'page_faults', 300)
    alone = stat(guest, 'instructions:u,cycles:u', program)
    record(guest, f"--per-thread -e '{{{L1D_MISSES},instructions:u}}:S' -c 50",
           program)
    assert stat(guest, f'instructions:u,cycles:u,{L1D_MISSES}',
                program)[:2] == alone


@on(X86)
def test_report_blames_the_traversal_by_columns(guest):
    record(guest, f'-e {L1D_MISSES} -c 1009',
           f'{guest.compile("misses.c", "-static")} matrix')
    shares = percentages(analyse(guest, 'report --stdio'))
    assert shares['by_columns'] > 90 and shares['by_rows'] > 0.5


@on(X86)
def test_the_prefetcher_halves_the_misses_of_a_sweep(guest):
    caches = PMUS[guest.arch].caches
    assert missed_share(guest, L1D_MISSES, 4 * caches.l1d // caches.line,
                        caches.line) == pytest.approx(0.5, abs=SLACK)


@on(*for_each_arch('timing', '--model', 'timing').values())
def test_every_generic_event_of_the_driver_counts(guest):
    """Some, such as the stalls, need the timing model."""
    names = ['cache-references', 'cache-misses', 'branch-misses', 'bus-cycles',
             'stalled-cycles-frontend', 'stalled-cycles-backend', 'ref-cycles',
             *(f'{cache}-{operation}' for cache in (
                 'L1-dcache', 'L1-icache', 'LLC', 'dTLB', 'iTLB', 'branch')
               for operation in ('loads', 'load-misses', 'stores',
                                 'store-misses', 'prefetches',
                                 'prefetch-misses'))]
    program = guest.compile('generic-events.c', '-static')
    result = guest.run(f'{program}')
    counts = dict(line.split() for line in result.stdout.splitlines())
    assert len(counts) >= 12 and set(counts) <= set(names)
    assert [name for name in counts if counts[name] == '0'] == []
    assert result.stderr == ''

    program = known_program(guest, 'data_misses', 1000,
                            source='known-misses.S')
    cycles, instructions = stat(guest, 'cycles:u,instructions:u', program)
    # Each load goes to memory, and most walk the page table too.
    assert 200 * 1000 < cycles - instructions < 350 * 1000
    record(guest, '--per-thread -e cycles:u -c 10007', program)
    samples = sample_addresses(guest)
    address = symbol_addresses(guest.dir / program)['after_load']
    assert samples.count(address) >= 0.6 * len(samples) > 0
    if guest.arch == 'ppc64le':
        assert stat(guest, 'thread_imc/CPM_CS_L1D_MISS/', program)[0] > 999
        for core, imc in [('L1-dcache-load-misses', 'MISS_L1_LDATA'),
                          ('LLC-load-misses', 'FROM_MEM_LDATA'),
                          ('dTLB-load-misses', 'DTLB_RELOAD')]:
            counts = stat(guest, f'{core}:u,thread_imc/CPM_CS_{imc}_USER/',
                          program)
            assert counts[0] == counts[1] > 500
