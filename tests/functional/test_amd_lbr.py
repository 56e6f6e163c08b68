# SPDX-License-Identifier: GPL-2.0-or-later
"""AMD's branch records, and real clients of the PMU."""

import re
import subprocess

import pytest

from harness.machines import TRACERS, X86, Machine, on
from harness.perf import (analyse, known_program, record, stat_runs,
                          symbol_addresses)
from provision import toolchain

# One lap of `branches` in known-counts-x86.S: each branch, its target, its
# kind, and how many instructions of the lap have run once it has.
LAP = [('b1', 'inner', 'call', 1), ('r1', 'b2', 'ret', 3),
       ('b2', 'outer', 'ind_call', 4), ('b3', 'innermost', 'call', 5),
       ('r2', 'r3', 'ret', 6), ('r3', 'b4', 'ret', 7),
       ('b4', 'tail', 'jump', 8), ('b5', 'top', 'cond', 10)]
BEFORE_THE_LOOP, PER_LAP, DEPTH = 4, 10, 16


def branch_stacks(guest):
    """Each sample's pairs of source and target, the newest first."""
    return [[(int(source, 16), int(target, 16)) for source, target in
             re.findall(r'(0x[0-9a-f]+)/(0x[0-9a-f]+)/', line)]
            for line in analyse(guest, 'script -F ip,brstack').splitlines()]


@on(X86)
@pytest.mark.parametrize('option, kinds', [
    ('-b', {'call', 'ind_call', 'ret', 'jump', 'cond'}),
    ('-j any_call,u', {'call', 'ind_call'}), ('-j any_ret,u', {'ret'}),
    ('-j ind_call,u', {'ind_call'}), ('-j cond,u', {'cond'})],
    ids=lambda value: value if isinstance(value, str) else '')
def test_each_stack_is_the_newest_true_branches(guest, option, kinds):
    laps, period = 200_000, 10_007
    program = known_program(guest, 'branches', laps,
                            source='known-counts-x86.S')
    address = symbol_addresses(guest.dir / program)
    record(guest, f'--per-thread {option} -e instructions:u -c {period}',
           program)
    stacks = branch_stacks(guest)

    assert len(stacks) == laps * PER_LAP // period
    for number, stack in enumerate(stacks, start=1):
        into_lap = (number * period - BEFORE_THE_LOOP) % PER_LAP
        run = LAP * DEPTH + [branch for branch in LAP if branch[3] <= into_lap]
        newest = [(address[source], address[target])
                  for source, target, kind, _ in run[::-1] if kind in kinds]
        assert stack == newest[:len(stack)]
    # An interrupt takes a slot, and a context switch empties the stack.
    assert sum(len(stack) == DEPTH for stack in stacks) > 0.8 * len(stacks)


@on(X86)
def test_stacks_bound_straight_code_through_kernel_and_interrupts(guest):
    program = guest.compile('profile.c')
    record(guest, '--per-thread -j any,u,k -e instructions -c 5003',
           f'{program} 20000 kernel')
    stacks = branch_stacks(guest)
    spans = [(older[1], newer[0]) for stack in stacks
             for newer, older in zip(stack, stack[1:])]
    crossings = [branch for stack in stacks for branch in stack
                 if branch[0] >> 63 != branch[1] >> 63]

    assert len(spans) > 5000 and len(crossings) > 100
    broken = [span for span in spans if not 0 <= span[1] - span[0] < 4096]
    # The driver drops records that it can't decode, such as those from code
    # that isn't paged in, and misplaces some of those of interrupts.
    assert len(broken) < len(spans) / 200, [*map(hex, broken[0])]


@on(X86)
def test_autofdo_makes_a_profile(guest):
    program = guest.compile('profile.c', '-no-pie', '-gline-tables-only')
    record(guest, '-b -e ex_ret_brn_tkn:u -c 10007', f'{program} 4000000')
    (guest.dir / 'stacks').write_text(
        analyse(guest, 'script --show-mmap-events -F ip,brstack'))
    subprocess.run([toolchain.llvm_tool('llvm-profgen'), '--format=text',
                    f'--binary={program}', '--perfscript=stacks',
                    '--output=afdo'], cwd=guest.dir, check=True)
    weights = {name: int(weight) for name, weight in re.findall(
        r'^(\w+):(\d+):', (guest.dir / 'afdo').read_text(), re.M)}
    assert weights['three_quarters'] / weights['one_quarter'] == (
        pytest.approx(3, rel=0.05))


@on(X86)
def test_the_events_that_rr_relies_on(guest):
    program = known_program(guest, 'threads', 100_000)
    assert stat_runs(guest, 'r5100d1:u,r510825:u', program, 5) == [
        (4 * 100_000, 0)] * 5


@on(Machine('x86_64-rr', 'x86_64', TRACERS))
def test_rr_replays_racing_threads(guest):
    program = guest.compile('racy-threads.c')
    recorded = guest.run(f'rr record -o /tmp/trace -c 100003 {program}')
    replayed = guest.run('rr replay -a /tmp/trace')
    assert int(recorded.stdout.split()[0]) > 3, 'no thread was preempted'
    assert replayed.stdout == recorded.stdout
    assert recorded.stderr == replayed.stderr == ''
