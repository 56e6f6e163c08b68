# SPDX-License-Identifier: GPL-2.0-or-later
"""perf's accounts of a CPU's cycles add up."""

import json

import pytest

from harness.machines import POWER10, TWO_CPUS, X86, Machine, for_each_arch, on

TIMING = for_each_arch('timing', '--model', 'timing')
N2 = '--cpu', 'neoverse-n2', '--cpu-option', 'pauth=off', '--coresight', 'off'
N2S = (Machine('aarch64-n2', 'aarch64', N2),
       Machine('aarch64-n2-timing', 'aarch64', (*N2, '--model', 'timing')))
POWER10_TIMING = Machine('ppc64le-power10-timing', 'ppc64le',
                         ('--machine', 'powernv10', '--model', 'timing'))

WORKLOADS = {'memory': 'sweep 40000 256 30', 'branches': 'random 1000000'}


def metrics(guest, options, workload):
    """Also, that no input was missing."""
    result = guest.run(f'perf stat -j -o /dev/stdout {options} -- '
                       f'{guest.compile("misses.c", "-static")} {workload}')
    assert result.stderr == ''
    rows = [json.loads(line) for line in result.stdout.splitlines()
            if line.startswith('{')]
    return {row['metric-unit'].split()[-1].lower(): float(row['metric-value'])
            for row in rows if row.get('metric-unit', 'none') != 'none'}


def has_timing(guest):
    return 'timing' in guest.process.args


def check_shares(guest, shares, workload, memory, speculation):
    assert min(shares.values()) >= 0
    assert sum(shares.values()) == pytest.approx(100, abs=0.3), shares
    if has_timing(guest):
        assert max(shares, key=shares.get) == (
            memory if workload == 'memory' else speculation), shares


@on(X86, TIMING['x86_64'])
@pytest.mark.parametrize('workload', WORKLOADS)
def test_amds_pipeline(guest, workload):
    first = metrics(guest, '-M PipelineL1', WORKLOADS[workload])
    second = metrics(guest, '-M PipelineL2', WORKLOADS[workload])
    assert (len(first), len(second)) == (5, 8)
    # Most slots of a cycle that has an instruction count as the core's.
    check_shares(guest, second, workload, 'backend_bound_memory',
                 'backend_bound_cpu')
    check_shares(guest, first, workload, 'backend_bound', 'backend_bound')
    assert (first['bad_speculation'] > 25) == (has_timing(guest) and
                                               workload == 'branches')


@on(*N2S)
@pytest.mark.parametrize('workload', WORKLOADS)
def test_a_neoverses_top_down(guest, workload):
    for options in '-M TopdownL1', '--topdown --no-metric-only':
        shares = metrics(guest, options, WORKLOADS[workload])
        assert len(shares) == 4
        check_shares(guest, shares, workload, 'backend_bound', 'retiring')
        assert (shares['bad_speculation'] > 10) == (workload == 'branches')


@on(TWO_CPUS['ppc64le'], TIMING['ppc64le'], POWER10, POWER10_TIMING)
def test_powers_cpi_stack(guest):
    """Each metric has a run of its own, so that no count is an estimate."""
    def cpi(name):
        return metrics(guest, f'-M {name}_cpi',
                       'sweep 40000 256 300')[f'{name}_cpi']

    whole = cpi('run')
    if 'powernv10' in guest.process.args:
        parts = [1, *map(cpi, ('dispatch_stall', 'issue_stall',
                               'execution_stall', 'completion_stall'))]
    else:
        parts = [*map(cpi, ('completion', 'stall', 'nothing_dispatched',
                            'thread_block_stall'))]
    assert min(parts) >= 0
    assert sum(parts) == pytest.approx(whole, rel=0.1)
    assert (whole > 3) == has_timing(guest)
