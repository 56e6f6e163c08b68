# SPDX-License-Identifier: GPL-2.0-or-later
"""Blocks from -accel tcg,x-tb-store."""

import os
import platform
import re
import shutil
import subprocess

import pytest

from harness.bare_metal import BareMetal
from provision import qemu
from provision.architectures import ARCHITECTURES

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


# TCG clears so long a vector by a call of the C library's memset().
CLEAR_VECTOR = '''
        .arch armv8-a+sve
        write_register cpacr_el1, 0x330000
        isb
        write_register zcr_el1, 15
        isb
        ptrue p0.b
        dup z0.b, 1
        dup z0.b, 0
        uaddv d0, p0, z0.b
        fmov x0, d0
        report x0
'''


class AsInAnArchive(BareMetal):
    """The loader starts QEMU, which then lies among its libraries."""

    def __init__(self, program, store, *loader_options):
        self._words = '/lib64/ld-linux-x86-64.so.2', *loader_options, program
        super().__init__('aarch64', CLEAR_VECTOR, '-cpu', 'max,exact-pmu=on',
                         '-accel', f'tcg,x-tb-store={store}')

    def program(self, arch):
        return self._words

    def finish(self):
        with self:
            assert self.results() == [0]
            self.log()


def test_the_c_library_may_move(tmp_path):
    program = qemu.emulator(ARCHITECTURES['aarch64'])
    AsInAnArchive(program, tmp_path / 'store').finish()
    AsInAnArchive(program, tmp_path / 'store', '--preload',
                  'libstdc++.so.6').finish()


def test_another_build_in_the_same_file_translates_anew(tmp_path):
    program = tmp_path / 'qemu'
    store = tmp_path / 'store'
    shutil.copy(qemu.emulator(ARCHITECTURES['aarch64']), program)
    AsInAnArchive(program, store).finish()
    before, first = program.stat(), store.read_bytes()

    build = bytes.fromhex(re.search(r'Build ID: (\w+)', subprocess.run(
        ['readelf', '-n', program], capture_output=True, text=True).stdout)[1])
    program.write_bytes(program.read_bytes().replace(build, build[::-1]))
    os.utime(program, ns=(before.st_atime_ns, before.st_mtime_ns))
    AsInAnArchive(program, store).finish()
    # The file begins with the identity of the QEMU that wrote it.
    assert store.read_bytes()[:8] != first[:8]
