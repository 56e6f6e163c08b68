/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For POWER: each of N laps loads 256 bytes and stores 128. */

#include "isa.inc"

program traffic
    set_laps N
    set_pointer buffer
1:  .rept 16
    lvx 0, 0, POINTER
    .endr
    dcbz 0, POINTER
    lap 1b
    finish

    .bss
    .balign 128
buffer:
    .skip 128
