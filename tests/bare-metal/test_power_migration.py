# SPDX-License-Identifier: GPL-2.0-or-later
"""A powernv machine goes on from its saved state, on bare metal."""

import pytest

from harness.bare_metal import BareMetal
from harness.processes import wait_until

TBU, WRITE_TBU, HDEC, PMC1, MMCR0, SIAR, MMCR1 = (
    269, 285, 310, 787, 795, 796, 798)
PMAE, FCECE, PMC1CE, FCH, FC = (1 << 63 - n for n in (37, 38, 48, 63, 32))
MSR_ME, MSR_FP = 0x1000, 0x2000
FLASH = 0x60300f0000000


@pytest.fixture(params=[9, 10], ids=['power9', 'power10'])
def across(request):
    """The results of the lines `after`, in a copy made after `before`."""
    def run(before, after):
        with BareMetal('ppc64le', f'{before}\ncheckpoint\n{after}',
                       '-machine', f'powernv{request.param}', '-cpu',
                       f'power{request.param},exact-pmu=on') as machine:
            machine.results()
            machine.migrate()
            return machine.results()

    return run


def test_the_timebase_and_the_hypervisors_decrementer(across):
    timebase, decrementer = across(
        f'write_spr {WRITE_TBU}, 0x1234 << 8; write_spr {HDEC}, 1 << 50',
        f'report_spr {TBU}; report_spr {HDEC}')
    assert timebase >> 8 == 0x1234
    assert (1 << 50) - (1 << 40) < decrementer < 1 << 50


def test_the_rounding_mode(across):
    # Mode 2 rounds up, and the number is 1.25.
    assert across(
        f'enter MSR_HV | {MSR_FP}; mtfsfi 7, 2',
        'set64 3, 0x3ff4000000000000; mtfprd 0, 3; fctid 0, 0\n'
        'mffprd 3, 0; report 3') == [2]


def test_a_guest_of_the_hypervisor_keeps_its_machine_check_bit():
    def has_entered():
        return f'MSR {1 << 63 | MSR_ME | 1:x}' in machine.qmp(
            'human-monitor-command', **{'command-line': 'info registers'})

    with BareMetal('ppc64le', f'enter {MSR_ME}; b .') as machine:
        wait_until(has_entered)
        machine.migrate()
        assert has_entered()


def test_the_flash(across):
    assert across(
        f'set64 3, {FLASH + 0x20000}; li 4, 42; stb 4, 0(3)',
        'lbz 4, 0(3); report 4; lbz 4, 1(3); report 4') == [42, 0xff]


def test_a_period_ends_where_it_would_have(across):
    # Only the 2 * 60 instructions of problem state count.
    nops = 'enter MSR_HV | MSR_PR; 1: .rept 60; nop; .endr; leave\n'
    first, sampled, count = across(
        f'write_spr {MMCR1}, 2 << 24; write_spr {PMC1}, (1 << 31) - 100\n'
        f'write_spr {MMCR0}, {PMAE | FCECE | PMC1CE | FCH}\n{nops}',
        f'{nops}done; trap_handler\n'
        f'set 3, 1b; report 3; report_spr {SIAR}; report_spr {PMC1}')
    assert (sampled, count) == (first + 4 * 40, 1 << 31)


def test_the_branch_history_goes_on_recording(across):
    def branch(label):
        return f'enter MSR_HV | MSR_PR; {label}: b .+4; leave\n'

    newer, older, *entries = across(
        f'clrbhrb; write_spr {MMCR0}, {PMAE | FCH}\n' + branch('older'),
        branch('newer') + f'write_spr {MMCR0}, {FC}\n'
        'set 3, newer; report 3; set 3, older; report 3\n' +
        ''.join(f'mfbhrbe 3, {age}; report 3\n' for age in range(3)))
    assert entries == [newer, older, 0]


def test_power8_refuses_to_migrate():
    with BareMetal('ppc64le', '', '-S', '-machine', 'powernv8', '-cpu',
                   'power8') as machine:
        with pytest.raises(Exception, match='non-migratable'):
            machine.save(machine.dir / 'state')
