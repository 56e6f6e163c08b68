# SPDX-License-Identifier: GPL-2.0-or-later
"""What the tests that all core PMUs share need to know about each."""

from typing import NamedTuple


class Cost(NamedTuple):
    instructions: int = 0
    branches: int = 0


class Caches(NamedTuple):
    """What the guest is told, or else the model's default. In bytes."""
    line: int
    l1d: int
    l1d_ways: int
    l2: int
    page: int
    # perf's events that add up to the loads that miss the L2.
    l2_misses: str = 'LLC-loads:u'


class Pmu(NamedTuple):
    # A line of the kernel's log, as a regular expression.
    announcement: str
    # How many `branches` events can count at once.
    counters: int
    # query-pmu's name for the level at which programs run.
    user_level: str
    # perf's name for taken branches, or None if the PMU has no such event.
    taken_branches: str
    # Whether a system call counts as a branch.
    system_call_branches: int
    # What runs in user mode around a signal handler.
    signal_trampoline: Cost
    # A register that `perf record --user-regs` knows, which holds LAPS.
    laps_register: str
    caches: Caches
    # For bare metal: QEMU's options, where {} is the program, and lld's flags.
    bare_machine: str
    bare_cpu: str
    bare_loader: tuple
    bare_flags: tuple
    # A sample's address is this many instructions after the one that
    # completed the period.
    sample_offset: int = 1
    bare_options: tuple = ()


KIB = 1024
X86_32_BIT = '-m32', '-I=/usr/include/x86_64-linux-gnu'

PMUS = {
    'x86_64': Pmu(
        announcement=r'16-deep LBR, core perfctr, AMD PMU driver',
        counters=15, user_level='user', taken_branches='ex_ret_brn_tkn',
        system_call_branches=1, signal_trampoline=Cost(2, 1),
        laps_register='bx',
        caches=Caches(64, 32 * KIB, 8, 1024 * KIB, 4 * KIB, 'cache-misses:u'),
        bare_machine='q35', bare_cpu='EPYC-Genoa,check=off,amd-pmu=v2',
        bare_loader=('-bios', '{}'),
        bare_flags=('--oformat=binary', '-Ttext=0xf0000',
                    '--section-start=.reset=0xffff0')),
    'loongarch64': Pmu(
        announcement=r'PMU enabled, 4 64-bit counters',
        counters=4, user_level='plv3', taken_branches='r3f0',
        system_call_branches=0, signal_trampoline=Cost(2, 0),
        laps_register='%r23',
        caches=Caches(64, 64 * KIB, 4, 256 * KIB, 16 * KIB),
        bare_machine='virt', bare_cpu='la464,pmu=on',
        bare_loader=('-kernel', '{}'),
        bare_flags=('--image-base=0x400000',)),
    'aarch64': Pmu(
        announcement=r'armv8_pmuv3 PMU driver, 16 .*counters available',
        counters=15, user_level='el0', taken_branches='pc_write_retired',
        system_call_branches=0, signal_trampoline=Cost(2, 0),
        laps_register='x19',
        caches=Caches(64, 64 * KIB, 4, 1024 * KIB, 4 * KIB),
        bare_machine='virt', bare_cpu='neoverse-n1,exact-pmu=on',
        bare_loader=('-kernel', '{}'), bare_flags=('-Ttext=0x40400000',)),
    'ppc64le': Pmu(
        announcement=r'POWER(9|10) performance monitor hardware support',
        counters=1, user_level='user', taken_branches='r200fa',
        system_call_branches=0, signal_trampoline=Cost(4, 1),
        laps_register='r14',
        caches=Caches(128, 32 * KIB, 8, 1024 * KIB, 64 * KIB,
                      'LLC-loads:u,LLC-load-misses:u'),
        bare_machine='powernv9', bare_cpu='power9,exact-pmu=on',
        bare_loader=('-bios', '{}'),
        bare_flags=('--oformat=binary', '--image-base=0', '-Ttext=0'),
        # Erasing the usual 128 MiB of flash is most of a short run.
        bare_options=('-global', 'pnv-pnor.size=0x100000')),
}
