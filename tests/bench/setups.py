# SPDX-License-Identifier: GPL-2.0-or-later
"""What is measured against unmodified QEMU, and the ratio to stay within."""

from typing import NamedTuple, Optional

STAT = 'perf stat -o /dev/null -e '
RECORD = 'perf record -q -N -B --no-bpf-event -o /dev/null '


class Setup(NamedTuple):
    name: str
    # The guest's command, to which the workloads' program is appended.
    command: str = ''
    limit: Optional[float] = None
    unmodified: bool = False
    # The launcher's options. {plugins} is the directory of QEMU's plugins.
    options: tuple = ()
    workloads: tuple = ('branchy', 'memory', 'syscalls')


def qemu_args(*words):
    return tuple(part for word in words for part in ('--qemu-arg', word))


BASELINE = Setup('unmodified', unmodified=True)

IDLE = Setup('PMU idle', limit=1.01)
# APERF keeps the engine of an idle x86 PMU counting.
NO_APERF = Setup('PMU idle, no APERF', limit=1.01,
                 options=('--cpu-option', 'pmu-aperf=off'))
COUNTING = Setup('instructions, cycles', STAT + 'instructions,cycles', 1.05)

COMMON = [
    Setup('unmodified again (the noise)', unmodified=True),
    IDLE,
    COUNTING,
    Setup('with branches', STAT + 'instructions,cycles,branches', 1.10),
    Setup('a sample per million instructions',
          RECORD + '-e instructions -c 1000000', 1.15),
]

MISSES = Setup('model: caches', STAT + 'L1-dcache-load-misses')
SAMPLED_MISSES = Setup('model: a sample per 10000 misses',
                       RECORD + '-e L1-dcache-load-misses -c 10000')

MEM = Setup('perf mem', RECORD.replace('record', 'mem record --'))
COHERENT = MISSES._replace(name='model: caches, with a second vCPU',
                           options=('--smp', '2'))

# Ratios to a setup of our own, so that a faster emulator hides no cost.
PAIRS = [(COUNTING, IDLE, 1.05), (COUNTING, NO_APERF, 1.05),
         (SAMPLED_MISSES, MISSES, 1.3), (MEM, MISSES, 1.3),
         (COHERENT, MISSES, 1.1)]


def precise(event):
    return [Setup('a precise sample per million, --model off',
                  RECORD + f'-e {event} -c 1000000', 1.15,
                  options=('--model', 'off')), MEM]


# Few events, so that they needn't take turns on the counters.
MODEL = [
    Setup('model: branches', STAT + 'branch-misses', 1.5),
    Setup('model: all', STAT + 'branch-misses,L1-dcache-load-misses', 2),
    MISSES,
    SAMPLED_MISSES,
    COHERENT,
    Setup('peer: cache plugin', unmodified=True,
          options=qemu_args('-plugin', '{plugins}/libcache.so')),
]

# Here a limit is the least throughput of two vCPUs over one.
SCALING = [BASELINE, Setup('counting', STAT + 'instructions,cycles', 1.8),
           MODEL[1]._replace(limit=1.7)]

BRANCH_RECORDS = [
    Setup(name, RECORD + '-b -e instructions -c 1000000', 1.5, options=options)
    for name, options in [('branch records', ()),
                          ('branch records, --model off', ('--model', 'off'))]]

ICOUNT = Setup('peer: -icount', unmodified=True,
               options=qemu_args('-icount', 'shift=2,sleep=on'))
INSN_PLUGIN = Setup(
    'peer: insn plugin, inline', unmodified=True,
    options=qemu_args('-plugin', '{plugins}/libinsn.so,inline=on'))
PEERS = [ICOUNT, INSN_PLUGIN]

SETUPS = {
    'x86_64': [
        *COMMON,
        NO_APERF,
        *BRANCH_RECORDS,
        *MODEL, *precise('cycles:pp'), *PEERS],
    # Unmodified QEMU aborts when this kernel boots under -icount.
    'loongarch64': [*COMMON, *MODEL, INSN_PLUGIN],
    'aarch64': [
        *COMMON, *BRANCH_RECORDS, *MODEL, *precise('arm_spe//'),
        # In snapshot mode, a full buffer doesn't stop the trace.
        Setup('trace to ETR', RECORD + '-S -e cs_etm//', 2),
        Setup('trace with cycle counts', RECORD + '-S -e cs_etm/cycacc/', 2.2),
        Setup('strobed trace', RECORD + '-S -e cs_etm/autofdo,preset=4/', 2),
        Setup('trace to TRBE', RECORD + '-S -e cs_etm//', 2,
              options=('--coresight', 'ete', '--cpu', 'neoverse-n1')),
        *PEERS,
        Setup('peer: execlog plugin, writing nothing', unmodified=True,
              options=qemu_args('-plugin', '{plugins}/libexeclog.so'),
              workloads=('branchy',))],
    'ppc64le': [
        *COMMON, *MODEL, *precise('pm_mrk_inst_cmpl'),
        Setup('thread IMC', STAT + 'thread_imc/CPM_CS_INST/', 1.05),
        Setup('core IMC', STAT + 'core_imc/CPM_CS_INST/ -a', 1.05),
        Setup('nest IMC', STAT + 'nest_mcs01_imc/PM_MCS01_RW_MIB/ -a', 1.25),
        Setup('trace IMC', RECORD + '-e trace_imc/trace_cycles/'),
        *BRANCH_RECORDS],
}
