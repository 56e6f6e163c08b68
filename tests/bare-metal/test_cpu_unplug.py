# SPDX-License-Identifier: GPL-2.0-or-later
"""Monitor commands that visit every CPU, while the guest unplugs them."""

import pytest

from harness.amd import machine_with
from harness.bare_metal import faults

CPUS = 48
ACPI_CPU_SELECTOR, ACPI_CPU_FLAGS, EJECT = 0xcd8, 0xcdc, 8

# The first CPU wakes the last, which ejects those between.
EJECT_THE_OTHERS = f'''
    cmpl $0, APIC_ID; jne 2f
    checkpoint
    wake_cpu {CPUS - 1}
1:  hlt; jmp 1b
2:  mov ${ACPI_CPU_SELECTOR}, %dx; mov $0, %al; out %al, %dx
    set_laps {CPUS - 2}
1:  mov ${ACPI_CPU_SELECTOR}, %dx; mov LAPS, %eax; out %eax, %dx
    mov ${ACPI_CPU_FLAGS}, %dx; mov ${EJECT}, %al; out %al, %dx
    mov $300000, %ecx; loop .
    lap 1b
'''


@pytest.mark.parametrize('command, arguments', [
    ('query-pmu', {}),
    ('qom-set', {'path': 'faults', 'property': 'seed', 'value': 1})],
    ids=['query-pmu', 'qom-set'])
def test_a_command_outlives_the_cpus(command, arguments):
    with machine_with(EJECT_THE_OTHERS, '-smp', str(CPUS),
                      *faults()) as machine:
        machine.results()
        machine.qmp(command, **arguments)
        machine.resume()
        while len(machine.qmp('query-cpus-fast')) > 2:
            machine.qmp(command, **arguments)
        assert machine.results() == []
        assert [cpu['cpu-index'] for cpu in machine.qmp('query-pmu')] == [
            0, CPUS - 1]
