# SPDX-License-Identifier: GPL-2.0-or-later
"""The pmu-faults device: its properties, and faults that a seed repeats."""

import pytest

from harness.amd import (EN, INSTRUCTIONS, INT, NMI_TO_HANDLER, OS, ctr,
                         machine_with, program_counter)
from harness.bare_metal import faults, refusal

ROUNDS = 40

# Each round reports the instructions from an overflow to its NMI, if any.
LATENESS = NMI_TO_HANDLER + f'''
    .rept 2
    mov ${ROUNDS}, %esi
1:  {program_counter(0, INSTRUCTIONS | EN | OS | INT, -1)}
    .rept 100; nop; .endr
    dec %esi; jnz 1b
    checkpoint
    .endr
    done
nmi:
    push %eax; push %ecx; push %edx
    report_msr {ctr(0)}
    pop %edx; pop %ecx; pop %eax
    iret
'''
# In the handler, up to and with the read.
HANDLER = 5


def lateness(machine):
    return [count - HANDLER for count in machine.results()]


def first_rounds(**settings):
    with machine_with(LATENESS, *faults(**settings)) as machine:
        return lateness(machine)


def test_skid_follows_the_seed_and_adds_to_the_latency():
    late = first_rounds(skid=3, seed=1)
    assert len(late) == ROUNDS and set(late) == {0, 1, 2, 3}
    assert first_rounds(skid=3, seed=1, irq_latency=20) == [
        cycles + 20 for cycles in late]
    assert first_rounds(skid=3, seed=2) != late


def test_loss_follows_the_seed():
    kept = first_rounds(irq_loss=50, skid=50)
    assert ROUNDS // 4 < len(kept) < 3 * ROUNDS // 4
    assert first_rounds(irq_loss=50, skid=50) == kept


def test_a_sequence_goes_on_after_migration_and_restarts_with_the_seed():
    def both_halves(between):
        with machine_with(LATENESS, *faults(skid=50)) as machine:
            first = lateness(machine)
            between(machine)
            return first, lateness(machine)

    first, second = both_halves(lambda machine: None)
    assert first != second
    assert both_halves(lambda machine: machine.migrate()) == (first, second)
    assert both_halves(lambda machine: machine.qmp(
        'qom-set', path='faults', property='seed', value=0)) == (first, first)


@pytest.mark.parametrize('options, cause', [
    (faults(irq_loss=101), 'irq-loss must be from 0 to 100'),
    (faults(skid=-1), 'skid must be from 0'),
    (faults(imc_stall=2), "'on' or 'off'"),
    ((*faults(), '-device', 'pmu-faults'), 'only one'),
    (('-accel', 'tcg,x-pmu-journal=/dev/null/file'), 'Not a directory')])
def test_bad_settings(options, cause):
    assert cause in refusal('x86_64', *options)
