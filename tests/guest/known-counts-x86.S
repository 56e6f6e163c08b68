/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Like known-counts.S, for what only x86 has.
 * tests/functional/test_amd_pmu.py adds up each lap.
 */

#include "isa.inc"

#define PAGE 4096

/* Each copy faults at its start or in its course, on both sides. */
program rep_faults
    set_laps N
    mov $source + PAGE / 2, %esi
    mov $destination + PAGE / 4, %edi
1:  mov $2 * PAGE, %ecx
    rep movsb
    lap 1b
    finish

program mov_ss
    set_laps N
    mov %ss, %edx
    nop
1:  mov %edx, %ss
    filler
    filler
    lap 1b
    finish

/* Per lap, these branches in this order: b1 r1 b2 b3 r2 r3 b4 b5. */
program branches
    set_laps N
    set_pointer outer
top:
b1: call inner
b2: call *POINTER
b4: jmp tail
inner:
    filler
r1: ret
outer:
b3: call innermost
r3: ret
innermost:
r2: ret
tail:
    dec LAPS
b5: jnz top
    finish

    .bss
    .balign PAGE
source:
    .skip 2048 * PAGE
destination:
    .skip 2048 * PAGE
