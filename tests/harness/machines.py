# SPDX-License-Identifier: GPL-2.0-or-later
"""The machines that tests share. Each further one costs a boot."""

from typing import NamedTuple

import pytest

from .launcher import ARCHES


class Machine(NamedTuple):
    name: str
    arch: str
    options: tuple = ()


def on(*machines):
    """Run a test with each of these as its `guest`."""
    return pytest.mark.parametrize('guest', machines, indirect=True,
                                   ids=[machine.name for machine in machines])


def for_each_arch(kind, *options):
    return {arch: Machine(f'{arch}-{kind}', arch, options) for arch in ARCHES}


# With no prefetcher, theory tells the model's misses.
ONE_CPU = for_each_arch('1cpu', '--model-option', 'prefetch=off')
TWO_CPUS = for_each_arch('2cpus', '--smp', 2)
FOUR_CPUS = for_each_arch('4cpus', '--smp', 4)

# One root serves all tests that need either.
TRACERS = '--package', 'rr', '--package', 'strace'

X86 = TWO_CPUS['x86_64']
# Its driver picks other counters than POWER9's.
POWER10 = Machine('ppc64le-power10-2cpus', 'ppc64le',
                  ('--machine', 'powernv10', '--smp', 2))
ETM = TWO_CPUS['aarch64']
ETE = Machine('aarch64-ete-2cpus', 'aarch64',
              ('--coresight', 'ete', '--smp', 2))
ACPI_ETM, ACPI_ETE = (Machine(f'{machine.name}-acpi', 'aarch64',
                              ('--acpi', *machine.options))
                      for machine in (ETM, ETE))

on_each_arch = on(*TWO_CPUS.values())
on_each_pmu = on(*TWO_CPUS.values(), POWER10)


def on_sinks(*sinks):
    """Run a test with each `sink`, and a `guest` that has it."""
    return pytest.mark.parametrize(
        'guest, sink', [(ETE if sink == 'trbe' else ETM, sink)
                        for sink in sinks], indirect=['guest'],
        ids=[f'aarch64-{sink}' for sink in sinks])
