/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * AArch64 programs to be traced. The first letter of the first argument
 * chooses one. No instruction branches to itself, and those that fault have
 * labels that begin with "faults".
 */

#include "linux.inc"

#define SCHED_FIFO  1
#define RANDOM      x21
#define ARGUMENTS   x22
#define WINDOWS     x23

#ifndef LONG_LAPS
#define LONG_LAPS   1000
#endif

.macro function name
    .type \name, @function
\name:
.endm
.macro end_function name
    .size \name, . - \name
.endm

/* Branches of every kind, in an order that a seeded generator decides. */
.macro wander laps
    set_laps \laps
    adr x12, .Lleaf\@
.Llap\@:
    eor RANDOM, RANDOM, RANDOM, lsl 13
    eor RANDOM, RANDOM, RANDOM, lsr 7
    eor RANDOM, RANDOM, RANDOM, lsl 17
    tbz RANDOM, 20, .Lcall\@
    and x10, RANDOM, 3
    cbnz x10, .Lswitch\@
    isb
.Lcall\@:
    bl .Lleaf\@
.Lswitch\@:
    adr x10, .Lcases\@
    ubfx x11, RANDOM, 30, 2
    add x10, x10, x11, lsl 2
    br x10
.Lcases\@:
    filler
    b.al .Lnext\@
    filler
    blr x12
.Lnext\@:
    lap .Llap\@
    b .Lend\@
.Lleaf\@:
    filler
    ret
.Lend\@:
.endm

.macro take_nap
    adrp x0, nap
    add x0, x0, :lo12:nap
    mov x1, 0
    system_call __NR_nanosleep
.endm

.macro maybe_nap
#ifdef NAP
    take_nap
#endif
.endm

.macro maybe_switch
#ifdef SWITCH
    /* A nap can be over before it begins, but vfork must let the child run. */
    argument 0, 0x4100          /* CLONE_VM | CLONE_VFORK */
    argument 1, 0
    system_call __NR_clone
    cbnz x0, .Lparent\@
    finish
.Lparent\@:
#endif
.endm

.macro choose letter, target
    cmp w9, \letter
    b.eq \target
.endm

program _start
    mov ARGUMENTS, sp
    mov RANDOM, 0x2545
    ldr x9, [sp, 16]
    ldrb w9, [x9]
    choose 't', tour
    choose 'm', threads
    choose 's', sleepers
    choose 'f', filters
    choose 'w', windows
    choose 'k', kernel
    choose 'l', long_run
    choose 'e', after_exec
    .globl idle
idle:
    finish
end_function _start

/* It ends by running its second argument, with the arguments after that. */
function tour
    wander 1500
    handle SIGSEGV, on_segv
    handle SIGILL, on_illegal
    set_laps 10
    set_pointer pages
1:  filler
faults_once:
    store
    protect PROT_NONE
faults_by_signal:
    load
faults_for_good:
    illegal
    next_page
    lap 1b
    ldr x0, [ARGUMENTS, 24]
    add x1, ARGUMENTS, 24
    mov x2, 0
    system_call __NR_execve
unprotect:
    protect PROT_RW
    return
step_over:
    skip_illegal
    return
end_function tour

function after_exec
    wander 300
    finish
end_function after_exec

/* The new thread asks for CPU N if there is one. */
.macro start_thread n, parent
    argument 0, NEW_THREAD
    argument 1, 0
    system_call __NR_clone
    cbnz x0, \parent
    argument 0, 0
    argument 1, 8
    adrp x2, cpu_masks + 8 * \n
    add x2, x2, :lo12:cpu_masks + 8 * \n
    system_call __NR_sched_setaffinity
.endm

/* Each thread has code of its own. */
.macro thread n
    start_thread \n, thread\n\()_end
thread\n:
    add RANDOM, RANDOM, \n
    mov WINDOWS, 10
1:  wander 60
    system_call __NR_sched_yield
    maybe_nap
    subs WINDOWS, WINDOWS, 1
    b.ne 1b
    finish
thread\n\()_end:
.endm

function threads
    thread 1
    thread 2
    thread 3
    finish
end_function threads

function filters
    mov WINDOWS, 20
1:  bl before
    bl opening
    bl between
    bl closing
    bl after
    subs WINDOWS, WINDOWS, 1
    b.ne 1b
    finish
end_function filters

.irp name, before, opening, between, closing, after
function \name
    filler
    tbz WINDOWS, 0, 1f
    filler
1:  return
end_function \name
.endr

/* getppid() opens a window, and getpgid() closes it. */
function windows
    mov WINDOWS, 100
1:  bl outside
    system_call __NR_getppid
window:
    bl inside
#ifdef BALLAST
    bl ballast
#endif
    argument 0, 0
    system_call __NR_getpgid
window_end:
    maybe_nap
    maybe_switch
    subs WINDOWS, WINDOWS, 1
    b.ne 1b
    finish
end_function windows

/* Laps that tell which window this is. */
.irp name, outside, inside
function \name
    mov LAPS, WINDOWS
1:  filler
    lap 1b
    return
end_function \name
.endr

/* Much trace, from few instructions: each target is far from the last. */
function ballast
    mov x24, x30
    set_laps 1000
1:  .rept 4
    bl far_away
    .endr
    lap 1b
    ret x24
end_function ballast

/* One window, between two bytes of input. It first writes a line. */
function kernel
    /* A trace of this thread alone would have gaps if another ran. */
    argument 0, 0
    argument 1, SCHED_FIFO
    set_pointer priority
    argument_pointer 2
    system_call __NR_sched_setscheduler
    argument 0, 1
    set_pointer newline
    argument_pointer 1
    argument 2, 1
    system_call __NR_write
    bl read_byte
    system_call __NR_getppid
kernel_begin:
    set_pointer pages
    set_laps 3
1:  store
    next_page
    system_call __NR_sched_yield
    lap 1b
    maybe_nap
    b kernel_end
kernel_end:
    argument 0, 0
    system_call __NR_getpgid
    bl read_byte
    finish
read_byte:
    argument 0, 0
    mov x1, sp
    argument 2, 1
    system_call __NR_read
    return
end_function kernel

function long_run
    wander LONG_LAPS
    finish
end_function long_run

    .globl logged_end
logged_end:

/* Three threads that each wake 500 times. */
function sleepers
    .irp n, 1, 2, 3
    start_thread \n, 1f
    b sleeper
1:
    .endr
    finish
sleeper:
    mov WINDOWS, 500
1:  take_nap
awake:
    subs WINDOWS, WINDOWS, 1
    b.ne 1b
    finish
end_function sleepers

    .skip 256 * 1024
function far_away
    return
end_function far_away

    .data
    .balign 8
on_segv:
    sigaction unprotect
on_illegal:
    sigaction step_over
cpu_masks:
    .quad 1, 2, 4, 8
priority:
    .quad 99
nap:
    .quad 0, 1000000
newline:
    .ascii "\n"

    .bss
    .balign PAGE
pages:
    .skip 16 * PAGE
