# SPDX-License-Identifier: GPL-2.0-or-later
"""The model across CPUs, processes and sizes of pages."""

from pathlib import Path

import pytest

from harness import compile_program, perfvm
from harness.launcher_fixtures import in_empty_directory  # noqa: F401
from harness.machines import ONE_CPU, X86, on, on_each_arch
from harness.perf import stat
from harness.pmus import PMUS
from harness.stat_results import stat as perfvm_stat

LAPS = 1_000_000


@on_each_arch
def test_only_a_line_that_two_cpus_write_at_once_keeps_missing(guest):
    program = guest.compile('memory-use.c', '-static')
    shares = {arguments: stat(guest, 'L1-dcache-load-misses:u',
                              f'{program} {arguments} {3 * LAPS}')[0] / (
                                  6 * LAPS)
              for arguments in ('share 8', 'fork 8', 'share 128', 'private 8',
                                'turns 8')}
    # On a busy host, one thread may be nearly done before the other starts.
    assert {arguments for arguments, share in shares.items()
            if share > 0.005} == {'share 8', 'fork 8'}, shares


@on(X86)
def test_a_process_misses_on_its_own_pages_where_another_had_its(guest):
    program = guest.compile('memory-use.c', '-static')
    command = f'{program} chase {1 << 20} 100000'
    misses = [stat(guest, 'ls_any_fills_from_sys.dram_io_all:u',
                   f"sh -c '{f'{command};' * runs}'")[0] for runs in (1, 3)]
    assert (misses[1] - misses[0]) / 2 == pytest.approx((1 << 20) / 64,
                                                        rel=0.1)


@on(*(ONE_CPU[arch] for arch in ('x86_64', 'aarch64')))
def test_a_huge_page_takes_one_entry(guest):
    if guest.kernel != 'stock':
        pytest.skip('the kernel may have no huge pages')
    command = f'{guest.compile("misses.c", "-static")} sweep 4096 4096 50'
    assert stat(guest, 'dTLB-load-misses:u', f'env HUGE=1 {command}')[0] < (
        stat(guest, 'dTLB-load-misses:u', command)[0] / 20)


@on(*ONE_CPU.values())
def test_a_page_that_the_guest_flushes_misses_again(guest):
    misses, = stat(guest, 'dTLB-load-misses:u',
                   f'{guest.compile("misses.c", "-static")} flush '
                   f'{PMUS[guest.arch].caches.page} 500')
    assert 30 * 500 <= misses < 40 * 500


def test_stat_blames_contention_on_its_lines_and_timing_ranks_it():
    compile_program('x86_64', 'memory-use.c', 'program', '-static')
    padded, shared = (perfvm_stat(
        '--smp', '2', '--model', 'timing', './program', 'share', str(stride),
        str(LAPS), check=True)[1]['events'] for stride in (128, 8))
    assert padded['contended-misses:u'] < 100
    # Each lap misses until one thread is done, and the schedule says when.
    assert LAPS < shared['contended-misses:u'] <= 2 * LAPS + 100
    assert shared['cycles:u'] - padded['cycles:u'] == pytest.approx(
        80 * shared['contended-misses:u'], rel=0.01)
    folded = perfvm('export', '--format=folded', '--event',
                    'contended-misses:u', 'result.json', check=True).stdout
    assert {line.split()[0].split(';')[-1] for line in folded.splitlines()
            if int(line.split()[-1]) > 100} == {'count_left', 'count_right'}


def test_stats_misses_do_not_follow_the_pages_that_the_kernel_picks():
    compile_program('x86_64', 'misses.c', 'program', '-static')
    counts = []
    for kilobytes in 0, 1234, 7777:
        Path('input').write_bytes(bytes(1024 * kilobytes))
        _, result = perfvm_stat('--only', 'remap', 'sh', '-c',
                                'cp input /tmp; ./program remap 20',
                                check=True)
        counts.append(result['events']['llc-misses:u'])
    assert counts == pytest.approx([20 * 4096] * 3, rel=0.001)
