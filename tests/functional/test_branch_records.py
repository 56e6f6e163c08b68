# SPDX-License-Identifier: GPL-2.0-or-later
"""AMD's LBR, Arm's BRBE and POWER's BHRB, under the stock kernel."""

import bisect
import re

import pytest

from harness import opencsd
from harness.machines import ETM, POWER10, TWO_CPUS, X86, on
from harness.perf import (analyse, kernel_complaints, known_program, record,
                          symbol_addresses)
from harness.profiles import autofdo_weights

POWER9 = TWO_CPUS['ppc64le']
MACHINES = X86, ETM, POWER9, POWER10

# A lap of branch-kinds.S: each branch and its target, as instructions from
# `top` on, its kind, and how many instructions of the lap have run by then.
LAP = [(0, 4, 'call', 1), (5, 1, 'ret', 3), (2, 6, 'ind_call', 5),
       (7, 3, 'ret', 7), (3, 8, 'jump', 8), (9, 0, 'cond', 10)]
BEFORE_THE_LOOP, PER_LAP = 4, 10

FILTERS = {'any': {'call', 'ind_call', 'ret', 'jump', 'cond'},
           'any_call': {'call', 'ind_call'}, 'ind_call': {'ind_call'},
           'cond': {'cond'}, 'any_ret': {'ret'}}
# How many of those Linux offers
OFFERED = {POWER9: 2, POWER10: 4}

UNCONDITIONAL = r'(jmp|call|ret)q?|b|br|bl|blr|bctrl?'


def branch_stacks(guest):
    """Each sample's pairs of source and target, the newest first."""
    return [[(int(source, 16), int(target, 16)) for source, target in
             re.findall(r'(0x[0-9a-f]+)/(0x[0-9a-f]+)/', line)]
            for line in analyse(guest, 'script -F ip,brstack').splitlines()]


def spans_of(stacks):
    """From each target to the next branch."""
    return [(older[1], newer[0]) for stack in stacks
            for newer, older in zip(stack, stack[1:])]


def mnemonics(program):
    listing = opencsd.llvm('llvm-objdump', '-d', '--no-show-raw-insn', program)
    return {int(address, 16): name for address, name in
            re.findall(r'^ *([0-9a-f]+):\s+(\S+)', listing, re.M)}


def is_straight_kernel_code(guest, start, end):
    """On AArch64, by the running kernel's own instructions."""
    if not 0 <= end - start < 1 << 16:
        return False
    # It fails on the file's other sections, which are too large to read.
    listing = guest.run(
        f'objdump -d --no-show-raw-insn --start-address={start:#x} '
        f'--stop-address={end:#x} /proc/kcore', check=False).stdout
    names = re.findall(r'^ *[0-9a-f]+:\s+(\S+)', listing, re.M)
    return len(names) == (end - start) // 4 and not any(
        re.fullmatch(f'{UNCONDITIONAL}|blr|eret', name) for name in names)


def as_many_as_fit(arch, branches):
    """On POWER, a target that the instruction doesn't give takes a slot."""
    room = 16 if arch == 'x86_64' else 32
    for source, target, kind, _ in branches:
        room -= 1 + (arch == 'ppc64le' and kind in ('ret', 'ind_call'))
        if room >= 0:
            yield source, target


@pytest.mark.parametrize('guest, name', [
    pytest.param(machine, name, id=f'{machine.name}-{name}')
    for machine in MACHINES for name in [*FILTERS][:OFFERED.get(machine)]],
    indirect=['guest'])
def test_each_stack_is_the_newest_true_branches(guest, name):
    laps, period = 200_000, 10_007
    program = known_program(guest, 'laps', laps, source='branch-kinds.S')
    top = symbol_addresses(guest.dir / program)['top']
    address = [each for each in mnemonics(guest.dir / program) if each >= top]
    option = '-b' if name == 'any' else f'-j {name},u'
    record(guest, f'--per-thread {option} -e instructions:u -c {period}',
           program)
    stacks = branch_stacks(guest)

    assert len(stacks) == laps * PER_LAP // period
    full = 0
    for number, stack in enumerate(stacks, start=1):
        into_lap = (number * period - BEFORE_THE_LOOP) % PER_LAP
        run = LAP * 32 + [branch for branch in LAP if branch[3] <= into_lap]
        newest = [(address[source], address[target]) for source, target in
                  as_many_as_fit(guest.arch, [branch for branch in run[::-1]
                                              if branch[2] in FILTERS[name]])]
        assert stack == newest[:len(stack)]
        full += stack == newest
    # An interrupt takes slots, and a context switch empties the stack.
    assert full > 0.8 * len(stacks)


@on(*MACHINES)
def test_no_jump_lies_between_two_entries(guest):
    program = guest.compile('sorting.c', '-static')
    code = mnemonics(guest.dir / program)
    jumps = [address for address, name in code.items()
             if re.fullmatch(UNCONDITIONAL, name)]
    record(guest, '--per-thread -b -e instructions:u -c 20011',
           f'{program} 2000')
    # The rest is the vDSO's, or on POWER9 the firmware's.
    spans = [span for span in spans_of(branch_stacks(guest))
             if span[0] in code and span[1] in code]

    assert len(spans) > 1000 and len(set(spans)) > 30
    assert [(start, end) for start, end in spans if start > end or
            bisect.bisect_left(jumps, start) != bisect.bisect_left(jumps, end)
            ] == []
    flags = re.findall(r'/([MP])/', analyse(guest, 'script -F brstack'))
    assert 0 < flags.count('M') < flags.count('P')
    assert kernel_complaints(guest) == []


# POWER doesn't record interrupts.
@on(X86, ETM)
def test_stacks_bound_straight_code_through_kernel_and_interrupts(guest):
    program = guest.compile('profile.c')
    record(guest, '--per-thread -j any,u,k -e instructions -c 5003',
           f'{program} 20000 kernel')
    stacks = branch_stacks(guest)
    spans = spans_of(stacks)
    crossings = [branch for stack in stacks for branch in stack
                 if branch[0] >> 63 != branch[1] >> 63]

    assert len(spans) > 5000 and len(crossings) > 100
    broken = [span for span in spans if not 0 <= span[1] - span[0] < 4096]
    if guest.arch == 'aarch64':
        # The hash of the entropy pool runs further than that with no branch.
        broken = [span for span in set(broken)
                  if not is_straight_kernel_code(guest, *span)]
    # AMD's driver drops records that it can't decode, such as those from code
    # that isn't paged in, and misplaces some of those of interrupts.
    assert len(broken) <= len(spans) / 200 * (guest.arch == 'x86_64'), [
        *map(hex, broken[0])]


@pytest.mark.parametrize('guest, taken', [
    (X86, 'ex_ret_brn_tkn'), (ETM, 'pc_write_retired')], indirect=['guest'],
    ids=['x86_64', 'aarch64'])
def test_autofdo_makes_a_profile(guest, taken):
    program = guest.compile('profile.c', '-no-pie', '-gline-tables-only')
    record(guest, f'-b -e {taken}:u -c 10007', f'{program} 4000000')
    weights = autofdo_weights(guest, program)
    assert weights['three_quarters'] / weights['one_quarter'] == (
        pytest.approx(3, rel=0.05))
