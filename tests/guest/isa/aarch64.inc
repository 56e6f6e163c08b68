/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The portable instructions of ../isa.inc, for AArch64. */

#define LAPS        x19
#define POINTER     x20
#define SCRATCH     x9
#define SCRATCH_32  w9

    .arch armv8.2-a

.macro set_number register, value
    movz \register, (\value) & 0xffff
    movk \register, (\value) >> 16, lsl 16
.endm

.macro set_laps n
    set_number LAPS, \n
.endm
.macro set_pointer symbol
    adrp POINTER, \symbol
    add POINTER, POINTER, :lo12:\symbol
.endm
.macro filler
    add SCRATCH, SCRATCH, 1
.endm
.macro lap label
    subs LAPS, LAPS, 1
    b.ne \label
.endm
.macro jump_to label
    b \label
.endm
.macro call_to label
    bl \label
.endm
.macro call_pointer
    nop
    blr POINTER
.endm
.macro return
    ret
.endm

.macro load
    ldr SCRATCH_32, [POINTER]
.endm
.macro store
    str SCRATCH_32, [POINTER]
.endm
.macro next_word
    add POINTER, POINTER, 8
.endm
.macro next_page
    add POINTER, POINTER, 16, lsl 12
.endm
.macro atomic_add
    stadd LAPS, [POINTER]
.endm
/* The widest there is. It stops the others only on a host that lacks one. */
.macro atomic_exclusive
    nop
    casp x10, x11, x12, x13, [POINTER]
.endm

.macro argument n, value
    set_number x\n, \value
.endm
.macro argument_pointer n
    mov x\n, POINTER
.endm
.macro system_call number
    mov x8, \number
    svc 0
.endm
.macro if_result_zero label
    nop
    cbz x0, \label
.endm

.macro illegal
    udf 0
.endm
/* uc_mcontext.pc */
.macro skip_illegal
    ldr SCRATCH, [x2, 440]
    add SCRATCH, SCRATCH, 4
    str SCRATCH, [x2, 440]
.endm
.macro sigaction handler
    .quad \handler, SA_SIGINFO, 0, 0
.endm
