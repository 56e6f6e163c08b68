# SPDX-License-Identifier: GPL-2.0-or-later
"""Cycle counts, strobing, the return stack and context comparators."""

import re

import pytest

from harness import CHECKOUT, compile_program, opencsd
from harness.machines import ETM, for_each_arch, on, on_sinks
from harness.perf import analyse, known_program
from harness.profiles import autofdo_weights
from harness.traced_guest import (FIRST, Program, aux_records, decoded, event,
                                  record)

DEVICES = '/sys/bus/coresight/devices'
TIMING = for_each_arch('timing', '--model', 'timing')['aarch64']

on_each_kind = on_sinks('tmc_etr0', 'trbe')


def cycles_traced_and_counted(guest, sink, program, *terms):
    record(guest, f'--per-thread -e {event(sink, "cycacc", *terms)} '
           "-e '{syscalls:sys_enter_exit,cycles:u}:S'", program)
    dump = analyse(guest, 'report -D')
    return opencsd.cycle_counts(dump), int(
        re.findall(r'id \w+, value (\w+)', dump)[1], 16)


@on_each_kind
def test_cycle_counts_add_up_to_the_pmus(guest, sink):
    program = known_program(guest, 'straight', 3000)
    counts, cycles = cycles_traced_and_counted(guest, sink, program,
                                               'cc_threshold=1')
    assert sum(counts) == cycles == 2 + 13 * 3000 + 4

    counts, _ = cycles_traced_and_counted(guest, sink, program)
    assert 256 <= min(counts) and max(counts) < 256 + 16
    assert 0 <= cycles - sum(counts) < 256 * len(aux_records(guest))


@on(TIMING)
def test_cycle_counts_add_up_with_timing(guest):
    program = known_program(guest, 'page_faults', 300)
    counts, cycles = cycles_traced_and_counted(guest, 'tmc_etr0', program,
                                               'cc_threshold=1')
    assert sum(counts) == cycles > 300 * 50


@on_each_kind
def test_the_return_stack_decodes_alike(guest, sink):
    program = guest.compile('sorting.c', '-static')
    traces, sizes = [], []
    for terms in (), ('retstack',):
        record(guest, f'--per-thread -e {event(sink, *terms)}',
               f'{program} 30')
        traces.append(decoded(guest))
        sizes.append(sum(size for size, _ in aux_records(guest)))
    assert traces[0] == traces[1] and len(traces[0]) > 10_000
    assert sizes[1] < sizes[0]


@on_each_kind
@pytest.mark.parametrize('preset, period', [(1, 2), (3, 8)])
def test_autofdo_has_its_windows_and_periods(guest, sink, preset, period):
    window, lap, periods = 5001, 13, 10
    laps = (periods * (period + 1) + 1) * window // lap
    record(guest,
           f'--per-thread -e {event(sink, "autofdo", f"preset={preset}")}',
           known_program(guest, 'straight', laps))
    # A window lasts to the end of its lap.
    assert 0 <= len(decoded(guest)) - periods * window < periods * lap


@on(ETM)
def test_a_strobed_trace_makes_a_profile_that_clang_takes(guest):
    lines = '-gline-tables-only', '-fdebug-info-for-profiling'
    program = guest.compile('profile.c', '-no-pie', *lines)
    record(guest, '--per-thread -e cs_etm/autofdo,preset=4/u',
           f'{program} 4000000')
    analyse(guest, 'inject --itrace=i2000il --strip -o /tmp/injected')
    guest.run('mv /tmp/injected /tmp/perf.data')
    weights = autofdo_weights(guest, program)
    assert max(weights, key=weights.get) == 'three_quarters'
    assert weights['three_quarters'] / weights['one_quarter'] == (
        pytest.approx(3, rel=0.1))

    assembly = compile_program(
        guest.arch, 'profile.c', guest.dir / 'optimized.s', '-S', '-Werror',
        '-Qunused-arguments', *lines, '-ffunction-sections',
        f'-fprofile-sample-use={guest.dir}/afdo').read_text()
    assert '.text.hot.three_quarters' in assembly


@on(ETM)
def test_a_context_comparator_picks_one_process(guest):
    program = Program(guest, FIRST)
    record(guest, '--per-thread -e cs_etm//u', f'{program} l')
    expected = decoded(guest)

    trace_id = guest.run(f'''set -e; pin="taskset -c 1 $PWD/{program} l"
        mkfifo /tmp/go; (read </tmp/go; exec $pin) &
        cd {DEVICES}/etm1
        echo 1 >reset
        echo 0 >addr_idx
        echo {FIRST:#x} {program.symbols['logged_end']:#x} >addr_range
        echo ctxid >addr_ctxtype
        printf %x $! >ctxid_pid
        echo 1 >{DEVICES}/tmc_etr0/enable_sink; echo 1 >enable_source
        cat mgmt/trctraceid
        $pin; echo >/tmp/go; wait; $pin; rm /tmp/go
        echo 0 >enable_source; cat /dev/tmc_etr0 >{guest.dir}/capture
        echo 0 >{DEVICES}/tmc_etr0/enable_sink; echo 1 >reset''').stdout
    assert opencsd.decode(
        (guest.dir / 'capture').read_bytes(), guest.dir / program.path,
        TRCTRACEIDR=int(trace_id, 16)).instructions == expected


@on(ETM)
def test_the_manual_says_what_each_of_perfs_options_does(guest):
    manual = (CHECKOUT / 'docs/coresight.md').read_text()
    table = manual.split('| Option |')[1].split('\n\n')[0]
    options = guest.run('ls /sys/bus/event_source/devices/cs_etm/format')
    assert [option for option in options.stdout.split()
            if not re.search(f'`{option}[`=]', table)] == []
