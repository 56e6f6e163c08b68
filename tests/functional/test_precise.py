# SPDX-License-Identifier: GPL-2.0-or-later
"""perf mem, perf c2c and precise samples, through IBS, SPE and marks."""

import collections
import re

import pytest

from harness import CHECKOUT, perfvm
from harness.machines import POWER10, TWO_CPUS, X86, Machine, on
from harness.perf import (analyse, instruction_addresses, kernel_complaints,
                          known_program, record, sample_addresses, stat,
                          symbol_addresses, with_short_kallsyms)
from harness.pmus import PMUS

ARM, POWER = TWO_CPUS['aarch64'], TWO_CPUS['ppc64le']
REPEATABLE = [Machine(f'{arch}-repeatable-2cpus', arch,
                      ('--smp', 2, '--repeatable'))
              for arch in ('x86_64', 'aarch64', 'ppc64le')]
SOURCE = (CHECKOUT / 'tests/guest/memory-use.c').read_text().splitlines()


def use_memory(guest, tool, arguments):
    program = guest.compile('memory-use.c', '-static')
    guest.run(with_short_kallsyms(
        f'perf {tool} record -- -o /tmp/perf.data -N -B --no-bpf-event '
        f'{program} {arguments}'))
    return symbol_addresses(guest.dir / program)


def contended_places(guest, arguments):
    """(rank, line, offset, source line) in the program, from perf c2c."""
    symbols = use_memory(guest, 'c2c', arguments)
    report = analyse(guest, 'c2c report --stdio --full-symbols')
    places = set()
    for row in report.split('Distribution Pareto')[1].splitlines():
        if match := re.fullmatch(r' +(\d+) [ \d]* (0x\w+)', row):
            rank, line = int(match[1]), int(match[2], 16)
        elif match := re.search(r'% +(0x\w+) .*count_.* memory-use.c:(\d+)',
                                row):
            places.add((rank, line, int(match[1], 16),
                        SOURCE[int(match[2]) - 1].split()[-2]))
    return symbols['counters'], places


@on(X86, ARM, POWER, POWER10, *REPEATABLE)
def test_c2c_finds_false_sharing_and_none_once_it_is_padded(guest):
    line, places = contended_places(guest, 'share 8 8000000')
    assert places == {(0, line, 0, 'left'), (0, line, 8, 'right')}
    assert contended_places(guest, 'share 128 8000000')[1] == set()


@on(X86, ARM, POWER)
def test_mem_has_each_loads_address_and_level(guest):
    caches = PMUS[guest.arch].caches
    for size, level in ((caches.l1d // 2, 'L1'), (caches.l2 // 2, 'L2'),
                        (8 << 20, 'L3'), (64 << 20, 'RAM')):
        ring = use_memory(guest, 'mem', f'chase {size} 4000000')['ring']
        loads = re.findall(
            r'^ *(\w+) .*\|OP LOAD\|LVL ([^|]*)\|.* chase$',
            analyse(guest, 'script --itrace=M -F addr,data_src,ip,sym'), re.M)
        assert len(loads) > 5, level
        for address, _ in loads:
            line, offset = divmod(int(address, 16) - ring, caches.line)
            assert 0 <= line < size // caches.line and offset == line % 8 * 8
        hits = sum(level in found and 'hit' in found for _, found in loads)
        assert hits >= 0.8 * len(loads), collections.Counter(
            found for _, found in loads)
    assert kernel_complaints(guest) == []


@on(X86, ARM, POWER)
def test_a_precise_sample_names_the_load_that_missed(guest):
    program = known_program(guest, 'data_misses', 20_000,
                            source='known-misses.S')
    symbols = symbol_addresses(guest.dir / program)
    addresses = instruction_addresses(guest.dir / program, 'data_misses')
    event = {'x86_64': 'ibs_op// -c 2048', 'ppc64le': 'mem-loads:u -c 101',
             'aarch64': 'arm_spe/load_filter=1/u -c 256'}[guest.arch]
    record(guest, f'--per-thread -d -e {event}', program)
    loads = [(int(data, 16), int(code, 16)) for data, code in re.findall(
        r'^ *(\w+) .*\|OP LOAD\|.* (\w{1,8})$',
        analyse(guest, 'script --itrace=M -F addr,data_src,ip'), re.M)]
    assert {code for _, code in loads} == {addresses[-1]}
    assert all((data - symbols['pages']) % 65536 == 0 for data, _ in loads)
    assert guest.arch != 'ppc64le' or len(loads) == 20_000 // 101


@on(X86, POWER)
def test_annotate_names_the_hot_field(guest):
    program = guest.compile('memory-use.c', '-static')
    guest.run(f'perf mem record -- -o /tmp/perf.data -N --no-bpf-event '
              f'{program} fields 10000000')
    report = analyse(guest, 'annotate --data-type=item --stdio')
    shares = dict((field, float(share)) for share, field in re.findall(
        r'^ +([\d.]+) .*long\s+(?:int\s+)?(hot);', report, re.M)[:1])
    assert shares['hot'] > 95, report


@on(X86)
def test_the_greatest_precision_is_that_of_ibs(guest):
    program = known_program(guest, 'calls', 1_000_000)
    for options in '', '-e cycles:P', '-e cycles':
        record(guest, f'{options} -c 100003', program)
        assert ('precise_ip: 2' in analyse(guest, 'evlist -v')) == (
            options != '-e cycles')
        assert len(sample_addresses(guest)) > 20


@on(X86)
def test_precise_cycles_go_to_ibs(guest):
    program = known_program(guest, 'calls', 1_000_000)
    cycles, = stat(guest, 'cycles:u', program)
    has_filter = not guest.run('test -e /sys/bus/event_source/devices/ibs_op/'
                               'format/swfilt', check=False).returncode
    filtered = 'ibs_op/swfilt=1/u'
    for event in 'cycles:pp', 'ibs_fetch//', *[filtered] * has_filter:
        record(guest, f'-e {event} -c 65536', program)
        in_program = [address < 1 << 32 for address in sample_addresses(guest)]
        assert sum(in_program) == pytest.approx(cycles / 65536, rel=0.1), event
        assert all(in_program) == (event == filtered)
    assert kernel_complaints(guest) == []


@on(X86)
def test_perfs_own_tests_of_ibs_pass(guest):
    result = guest.run('cd /tmp; PERF_EXEC_PATH=/run perf test "IBS via core"')
    assert ': Ok' in result.stderr
    # It skips itself on a kernel that has no software filter.
    result = guest.run('cd /tmp; bash /usr/lib/perf-core/tests/shell/'
                       'amd-ibs-swfilt.sh', check=False)
    assert result.returncode == 0 or (
        guest.kernel != 'stock' and result.returncode == 2), result.stdout


def test_a_sample_without_a_model_says_what_it_lacks():
    result = perfvm('run', '--model', 'off', 'sh', '-c', 'perf mem record -- '
                    '-o - -B -N true | perf script -i - -F data_src',
                    check=True)
    assert 'IBS samples show no misses: that needs a model' in result.stderr
    assert set(re.findall(r'OP LOAD\|LVL ([^|]*)', result.stdout)) == {'N/A'}
