# SPDX-License-Identifier: GPL-2.0-or-later
"""-accel tcg,repeatable=on, with no launcher and no kernel."""

import pytest

from harness import ARCHES
from harness.bare_metal import BareMetal, bare_results, refusal, repeatable
from harness.processes import wait_until

LAPS = 30_000_000
SPIN = f'set_laps {LAPS}; 1: lap 1b\n'

# The timebase's frequency, and how to report it.
CLOCKS = {
    'x86_64': (10**9, 'rdtsc; report_edx_eax\n'),
    'aarch64': (62_500_000, 'report_register cntvct_el0\n'),
    'loongarch64': (10**8, 'rdtime.d $t0, $zero; report $t0\n'),
    'ppc64le': (512 * 10**6, 'mftb 14; report 14\n'),
}


@pytest.mark.parametrize('arch', ARCHES)
def test_a_cycle_is_a_nanosecond(arch):
    hertz, read = CLOCKS[arch]
    first, second, third = bare_results(
        arch, f'{read}{SPIN}{read}{SPIN}{SPIN}{read}', *repeatable())
    # Each reading is rounded down.
    assert (third - second) - (second - first) == pytest.approx(
        (2 + 2 * LAPS) * hertz / 10**9, abs=2 * (hertz != 10**9))


def test_the_seed_chooses_the_random_numbers():
    def numbers(seed):
        return bare_results('ppc64le', 'darn 14, 1; report 14\n' * 2,
                            *repeatable(f'seed={seed}'))

    assert len({*numbers(1), *numbers(1), *numbers(2)}) == 4


def test_an_instruction_that_always_faults_holds_up_nothing():
    # With no vectors, the handler's first fetch faults too.
    with BareMetal('aarch64', 'set x14, 0x7000000000; msr vbar_el1, x14\n'
                   'udf 0\n', *repeatable()) as machine:
        wait_until(lambda: machine.qmp('query-schedule')['date'] % 10**9 > 1e5)
        machine.qmp('stop')


def test_a_reset_starts_the_program_again():
    with BareMetal('aarch64', 'set_laps 7; report LAPS', '-smp', '2',
                   *repeatable()) as machine:
        assert machine.results() == [7]
        machine.reset()
        assert machine.results() == [7]


@pytest.mark.parametrize('options, cause', [
    (('-accel', 'tcg,repeatable=on'), 'needs -rtc base=DATE,clock=vm'),
    ((*repeatable(), '-icount', 'shift=0'), "can't go with -icount"),
    ((*repeatable(), '-cpu', 'la464'), 'which CPU 0 lacks'),
    (repeatable('schedule-log=/absent/log'), 'No such file'),
    (('-device', 'virtio-serial-pci', '-device', 'lockstep-port'),
     'needs -accel tcg,repeatable=on')])
def test_refusals(options, cause):
    assert cause in refusal('loongarch64', *options)
