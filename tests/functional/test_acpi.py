# SPDX-License-Identifier: GPL-2.0-or-later
"""AArch64's trace and sampling hardware, after a boot through UEFI."""

import re

import pytest

from harness import perfvm
from harness.machines import ACPI_ETE, ACPI_ETM, on
from harness.perf import kernel_complaints, known_program
from harness.traced_guest import (FIRST, PAUSED, TRIGGERS, Program,
                                  all_windows, decoded, event, record)


def interrupts(guest, name):
    row = re.search(f'^ *\\d+:([ \\d]+)GIC.* {name}$',
                    guest.run('cat /proc/interrupts').stdout, re.M)
    return sum(map(int, row[1].split()))


@on(ACPI_ETM, ACPI_ETE)
def test_the_kernel_finds_no_fault_with_the_tables(guest):
    assert guest.run('ls /sys/firmware/acpi/tables/DSDT').stdout
    assert not re.findall(
        r'ACPI.*(?:Error|Warning)|Firmware Bug|Invalid Graph',
        guest.run('dmesg').stdout)
    assert kernel_complaints(guest) == []


@pytest.mark.parametrize('guest, sink, cpu', [
    (ACPI_ETM, 'tmc_etr0', 0), (ACPI_ETM, 'tmc_etf0', 1),
    (ACPI_ETE, 'trbe', 1)], indirect=['guest'], ids=['etr', 'etf', 'trbe'])
def test_a_trace_is_exact(guest, sink, cpu):
    program = Program(guest, FIRST)
    record(guest, f'-a -e {event(sink, PAUSED)} {TRIGGERS}',
           f'{program} windows', cpu)
    assert decoded(guest) == all_windows(program)


@on(ACPI_ETM)
def test_the_etr_offers_scatter_gather(guest):
    assert 'tmc-sg' in guest.run(
        'cat /sys/bus/coresight/devices/tmc_etr0/buf_modes_available').stdout


@on(ACPI_ETE)
@pytest.mark.parametrize('options, name', [
    ('cs_etm/branch_broadcast/u', 'arm_trbe'),
    ('arm_spe/period=1024/u', 'arm_spe_pmu')])
def test_a_full_buffer_interrupts(guest, options, name):
    before = interrupts(guest, name)
    record(guest, f'--per-thread -m ,128K -e {options}',
           known_program(guest, 'straight', 200_000))
    assert interrupts(guest, name) > before


def test_only_aarch64_has_the_choice():
    result = perfvm('run', '--acpi', '--', 'true')
    assert result.returncode == 125 and 'needs --arch aarch64' in result.stderr
