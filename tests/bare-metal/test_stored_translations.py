# SPDX-License-Identifier: GPL-2.0-or-later
"""Blocks from -accel tcg,x-tb-store, where several CPUs want them at once."""

import platform

import pytest

from harness.bare_metal import BareMetal

pytestmark = pytest.mark.skipif(platform.machine() != 'x86_64',
                                reason='others store no translations')

LAPS = 500

# In each lap, CPU 0 makes `function` return 1 or 2, and then both call it.
# Each reports its sum.
RACE = f'''
    #define PSCI_CPU_ON 0xc4000003
    #define MOV_X0_1    0xd2800020
    #define MOV_X0_2    0xd2800040
    #define STARTED     x20
    #define FINISHED    x21
    #define SUM         x22
    #define LAP         x23

    .macro start
        adr STARTED, started
        adr FINISHED, finished
        mov SUM, 0
        mov LAP, 0
    .endm

    .macro await_lap flag
    9:  ldar x0, [\\flag]
        cmp x0, LAP
        b.ne 9b
    .endm

        set x0, PSCI_CPU_ON
        mov x1, 1
        adr x2, second_cpu
        hvc 0
        start
        adr x24, function
        set x25, MOV_X0_1
    1:  add LAP, LAP, 1
        str w25, [x24]
        eor w25, w25, MOV_X0_1 ^ MOV_X0_2
        ic ivau, x24
        dsb ish
        stlr LAP, [STARTED]
        isb
        blr x24
        add SUM, SUM, x0
        await_lap FINISHED
        cmp LAP, {LAPS}
        b.ne 1b
        report SUM
        ldr x0, [FINISHED, 8]
        report x0
        done

    second_cpu:
        start
        adr x24, function
    1:  add LAP, LAP, 1
        await_lap STARTED
        isb
        blr x24
        add SUM, SUM, x0
        str SUM, [FINISHED, 8]
        stlr LAP, [FINISHED]
        b 1b

        .balign 4096
    function:
        nop
        ret

        .balign 4096
    started:
        .quad 0
    finished:
        .quad 0, 0
        .balign 4096
'''


def test_two_cpus_race_for_rewritten_code(tmp_path):
    store = tmp_path / 'store'
    for is_stored in False, True, True:
        assert store.exists() == is_stored
        with BareMetal('aarch64', RACE, '-smp', '2', '-accel',
                       f'tcg,thread=multi,x-tb-store={store}') as machine:
            assert machine.results() == [LAPS * 3 // 2] * 2
            machine.log()
