# SPDX-License-Identifier: GPL-2.0-or-later
"""The guests that the benchmarks compare, and what perf does in each."""

from typing import NamedTuple

STAT = 'perf stat -o /dev/null -e '
RECORD = 'perf record -q -N -B --no-bpf-event -o /dev/null '


class Setup(NamedTuple):
    name: str
    # The guest's command, to which the workloads' program is appended.
    command: str = ''
    unmodified: bool = False
    # The launcher's options. {plugins} is the directory of QEMU's plugins.
    options: tuple = ()
    workloads: tuple = ('branchy', 'memory', 'syscalls')


def qemu_args(*words):
    return tuple(part for word in words for part in ('--qemu-arg', word))


BASELINE = Setup('Unmodified QEMU', unmodified=True)

IDLE = Setup('Idle')
# An x86 PMU counts for APERF even when no event is open.
NO_APERF = Setup('Idle, without APERF',
                 options=('--cpu-option', 'pmu-aperf=off'))
COUNTING = Setup('Counting instructions', STAT + 'instructions,cycles')
BRANCHES = Setup('Counting branches too',
                 STAT + 'instructions,cycles,branches')
SAMPLING = Setup('A sample per million instructions',
                 RECORD + '-e instructions -c 1000000')
BRANCH_RECORDS = Setup('Branch records',
                       RECORD + '-b -e instructions -c 1000000')

# Few events, so that they needn't take turns on the counters.
BRANCH_MISSES = Setup('Counting branch misses', STAT + 'branch-misses')
MISSES = Setup('Counting cache misses', STAT + 'L1-dcache-load-misses')
ALL_MISSES = Setup('Counting both kinds of miss',
                   STAT + 'branch-misses,L1-dcache-load-misses')
SAMPLED_MISSES = Setup('A sample per 10,000 misses',
                       RECORD + '-e L1-dcache-load-misses -c 10000')
COHERENT = MISSES._replace(name='Counting cache misses, with a second vCPU',
                           options=('--smp', '2'))
MEM = Setup('`perf mem`', RECORD.replace('record', 'mem record --'))

# In snapshot mode, a full buffer doesn't stop the trace.
TRACE = Setup('CoreSight trace', RECORD + '-S -e cs_etm//')
THREAD_IMC = Setup('Thread IMC', STAT + 'thread_imc/CPM_CS_INST/')

# The table of docs/performance.md. Each row is timed over the list's first.
FEATURES = {
    'x86_64': [
        NO_APERF, NO_APERF._replace(name='Noise'), BASELINE,
        IDLE._replace(name='APERF, on by default'), COUNTING, BRANCHES,
        SAMPLING, BRANCH_RECORDS, BRANCH_MISSES, MISSES, SAMPLED_MISSES, MEM,
        COUNTING._replace(name='Counting, with `--repeatable`',
                          options=('--repeatable',))],
    'loongarch64': [IDLE, COUNTING],
    'aarch64': [IDLE, COUNTING, TRACE],
    'ppc64le': [IDLE, COUNTING, THREAD_IMC],
}

# The overhead also prints these ratios between two setups of our own, since
# our speed-ups of TCG hide part of each cost.
PAIRS = [(COUNTING, IDLE), (COUNTING, NO_APERF), (SAMPLED_MISSES, MISSES),
         (MEM, MISSES), (COHERENT, MISSES)]

SCALING = [BASELINE, COUNTING, ALL_MISSES]

COMMON = [
    BASELINE._replace(name='Noise'), IDLE, COUNTING, BRANCHES, SAMPLING,
    BRANCH_MISSES, ALL_MISSES, MISSES, SAMPLED_MISSES, COHERENT,
    Setup("QEMU's cache plugin", unmodified=True,
          options=qemu_args('-plugin', '{plugins}/libcache.so')),
]


def branch_records_and_precise_samples(precise_event):
    no_model = '--model', 'off'
    return [BRANCH_RECORDS,
            BRANCH_RECORDS._replace(name='Branch records, --model off',
                                    options=no_model),
            Setup('A precise sample per million, --model off',
                  RECORD + f'-e {precise_event} -c 1000000', options=no_model),
            MEM]


ICOUNT = Setup("QEMU's -icount", unmodified=True,
               options=qemu_args('-icount', 'shift=2,sleep=on'))
INSN_PLUGIN = Setup(
    "QEMU's insn plugin, inline", unmodified=True,
    options=qemu_args('-plugin', '{plugins}/libinsn.so,inline=on'))

SETUPS = {
    'x86_64': [
        *COMMON, NO_APERF, *branch_records_and_precise_samples('cycles:pp'),
        ICOUNT, INSN_PLUGIN],
    # Unmodified QEMU aborts when this kernel boots under -icount.
    'loongarch64': [*COMMON, INSN_PLUGIN],
    'aarch64': [
        *COMMON, *branch_records_and_precise_samples('arm_spe//'), TRACE,
        Setup('Trace with cycle counts', RECORD + '-S -e cs_etm/cycacc/'),
        Setup('Strobed trace', RECORD + '-S -e cs_etm/autofdo,preset=4/'),
        TRACE._replace(name='Trace to TRBE',
                       options=('--coresight', 'ete', '--cpu', 'neoverse-n1')),
        ICOUNT, INSN_PLUGIN,
        Setup("QEMU's execlog plugin, writing nothing", unmodified=True,
              options=qemu_args('-plugin', '{plugins}/libexeclog.so'),
              workloads=('branchy',))],
    'ppc64le': [
        *COMMON, *branch_records_and_precise_samples('pm_mrk_inst_cmpl'),
        THREAD_IMC,
        Setup('Core IMC', STAT + 'core_imc/CPM_CS_INST/ -a'),
        Setup('Nest IMC', STAT + 'nest_mcs01_imc/PM_MCS01_RW_MIB/ -a'),
        Setup('Trace IMC', RECORD + '-e trace_imc/trace_cycles/')],
}
