# SPDX-License-Identifier: GPL-2.0-or-later
"""What QEMU says of an event that counts 0."""

import pytest

from harness import amd
from harness.bare_metal import bare_results

# An event that needs a model, and perf's name for it.
NEEDS_A_MODEL = {
    'x86_64': (amd.program_counter(0, 0xc860 | amd.EN | amd.OS),
               'L1-dcache-load-misses: PMU event 0xc860'),
    'aarch64': ('write_register pmevtyper0_el0, 3; write_register pmcr_el0, 1;'
                'write_register pmcntenset_el0, 1',
                'l1d_cache_refill: PMU event 0x3'),
    'ppc64le': ('write_spr 798, 0xf000; write_spr 795, 0',
                'pm_st_miss_l1: PMU event 0x300f0'),
    'loongarch64': ('write_csr 0x200, 0x10009',
                    'L1-dcache-load-misses: PMU event 0x9'),
}


@pytest.mark.parametrize('arch', NEEDS_A_MODEL)
def test_a_warning_names_the_event(arch, capfd):
    assembly, event = NEEDS_A_MODEL[arch]
    bare_results(arch, assembly)
    assert (f'warning: {event} counts 0: it needs a model' in
            capfd.readouterr().err)


def test_the_last_warning_says_that_there_are_more(capfd):
    bare_results('loongarch64', 2 * ''.join(
        f'write_csr 0x200, {0x10100 + event}\n' for event in range(50)))
    *warnings, last = [line for line in capfd.readouterr().err.splitlines()
                       if 'warning' in line]
    assert len(set(warnings)) == len(warnings) == 32
    assert 'further PMU events count 0 too' in last
