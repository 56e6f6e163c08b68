# SPDX-License-Identifier: GPL-2.0-or-later
"""Devices stay where they are while another vCPU changes the memory map."""

from harness.bare_metal import bare_results

HPET_CAPABILITIES = 0xfed00000
# This register of the host bridge lays RAM amid the option ROMs.
SELECT_PAM1 = 'mov $0xcf8, %dx; mov $0x80000090, %eax; out %eax, %dx'
WRITE_PAM1 = 'mov $0xcfd, %dx; out %al, %dx'
# A vCPU takes the flush of its TLB only between blocks.
ONE_SLOW_BLOCK = '.rept 400; fxsave SPARE + 0x1000; .endr'


def test_a_read_reaches_its_device_while_ram_comes_and_goes():
    """Each lap waits less, so that some read comes just after the change."""
    capabilities, other_answers = bare_results('x86_64', f'''
        cmpl $0, APIC_ID; jne second_cpu
        wake_cpu 1
        xor %edi, %edi; set_laps 300
    1:  mov {HPET_CAPABILITIES}, %esi
        movl $1, SPARE
        mov LAPS, %ecx; shl $9, %ecx
    3:  loop 3b
        {ONE_SLOW_BLOCK}
        cmp {HPET_CAPABILITIES}, %esi; je 2f
        inc %edi
    2:  cmpl $0, SPARE; jne 2b
        lap 1b
        report %esi; report %edi
        done
    second_cpu:
        {SELECT_PAM1}; xor %eax, %eax
    1:  cmpl $0, SPARE; je 1b
        xor $0x30, %al; {WRITE_PAM1}
        movl $0, SPARE; jmp 1b
    ''', '-smp', '2')
    assert (capabilities >> 16, other_answers) == (0x8086, 0)
