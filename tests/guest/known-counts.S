/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Programs that go round a loop N times. The linker's entry point chooses
 * one. tests/harness/known_counts.py adds up each lap's macros.
 */

#include "linux.inc"

.macro clone flags
    argument 0, \flags
    argument 1, 0
    system_call __NR_clone
.endm

program straight
    set_laps N
1:  .rept 11
    filler
    .endr
    lap 1b
    finish

program calls
    set_laps N
    set_pointer leaf
1:  call_to leaf
    call_pointer
    jump_to 2f
    illegal
2:  lap 1b
    finish
leaf:
    filler
    return

/* Each load faults in mid-block, and then each store. */
program page_faults
    set_laps N
    set_pointer pages
1:  filler
    load
    filler
    store
    next_page
    lap 1b
    finish

program system_calls
    set_laps N
1:  system_call __NR_getppid
    lap 1b
    finish

program segv_signals
    handle SIGSEGV, on_segv
    set_laps N
    set_pointer pages
1:  protect PROT_NONE
    filler
    store
    lap 1b
    finish
unprotect:
    protect PROT_RW
    return

program illegal_signals
    handle SIGILL, on_illegal
    set_laps N
1:  filler
    illegal
    lap 1b
    finish
step_over:
    skip_illegal
    return

program atomics
    set_laps N
    set_pointer pages
1:  filler
    atomic_add
    atomic_exclusive
    lap 1b
    finish

program forks
    set_laps N
1:  clone SIGCHLD
    if_result_zero 2f
    argument 0, 0
    argument 1, 0
    argument 2, 0
    argument 3, 0
    system_call __NR_wait4
    lap 1b
2:  finish

/* Four threads contend for one word. None of them uses the stack. */
program threads
    clone NEW_THREAD
    clone NEW_THREAD
    set_laps N
    set_pointer pages
1:  atomic_add
    filler
    lap 1b
    finish

/* A mask with no CPU that exists is refused, at the same cost. */
program migrations
    set_laps N
    set_pointer cpu_masks
1:  argument 0, 0
    argument 1, 8
    argument_pointer 2
    system_call __NR_sched_setaffinity
    next_word
    lap 1b
    finish

/* Each lap overwrites an instruction of the block that is running. */
    .balign PAGE
program self_modifying
    set_pointer self_modifying
    protect PROT_RWX
    set_laps N
    set_pointer 2f
1:  load
    store
2:  filler
    filler
    lap 1b
    finish
    .balign PAGE

    .data
    .balign 8
on_segv:
    sigaction unprotect
on_illegal:
    sigaction step_over
cpu_masks:
    .rept 256
    .quad 1, 2, 4, 8
    .endr

    .bss
    .balign PAGE
pages:
    .skip 1024 * PAGE
