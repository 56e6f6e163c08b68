/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Between two stops: another number of each kind of branch, one branch that is
 * not taken, and one load of 32 bits. test_named_events.py has the sums.
 */

#include "isa.inc"

#define SIGSTOP 19

program _start
1:  set_pointer 3f
    load
    .rept 2
    call_pointer
    .endr
    .rept 4
    call_to 3f
    .endr
    .rept 16
    jump_to 2f
2:
    .endr
    set_laps 30
2:  lap 2b
    argument 0, 0
    argument 1, SIGSTOP
    system_call __NR_kill
    jump_to 1b
3:  return
