/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Three phases, of N, 2 N and 4 N laps. Each ends in one write that is too
 * large for any buffer, so the reader holds the program still at a known point.
 */

#include "linux.inc"

.macro phase name, laps
    .globl \name
\name:
    set_laps \laps
1:  filler
    lap 1b
    set_pointer barrier
    argument 0, 1
    argument_pointer 1
    argument 2, BARRIER
    system_call __NR_write
.endm

program _start
    phase first, N
    phase second, (2 * N)
    phase third, (4 * N)
    finish

    .lcomm barrier, BARRIER
