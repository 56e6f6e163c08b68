/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The portable instructions of ../isa.inc, for 64-bit little-endian POWER. */

#define LAPS    14
#define POINTER 15
#define SCRATCH 10

/* Function codes of the atomic memory operations. */
#define STORE_ADD               0
#define FETCH_INCREMENT_BOUNDED 24

    .abiversion 2

.macro set register, value
    lis \register, (\value)@h
    ori \register, \register, (\value)@l
.endm

.macro set_laps n
    set LAPS, \n
.endm
.macro set_pointer symbol
    set POINTER, \symbol
.endm
.macro filler
    addi SCRATCH, SCRATCH, 1
.endm
.macro lap label
    addic. LAPS, LAPS, -1
    bne \label
.endm
.macro jump_to label
    b \label
.endm
.macro call_to label
    bl \label
.endm
.macro call_pointer
    mtctr POINTER
    bctrl
.endm
.macro return
    blr
.endm

.macro load
    lwz SCRATCH, 0(POINTER)
.endm
.macro store
    stw SCRATCH, 0(POINTER)
.endm
.macro next_word
    addi POINTER, POINTER, 8
.endm
.macro next_page
    addis POINTER, POINTER, 1
.endm
.macro atomic_add
    stwat LAPS, POINTER, STORE_ADD
.endm
/* The host has no such operation. */
.macro atomic_exclusive
    nop
    lwat SCRATCH, POINTER, FETCH_INCREMENT_BOUNDED
.endm

.macro argument n, value
    set 3 + \n, \value
.endm
.macro argument_pointer n
    mr 3 + \n, POINTER
.endm
.macro system_call number
    li 0, \number
    sc
.endm
.macro if_result_zero label
    cmpdi 3, 0
    beq \label
.endm

.macro illegal
    .long 0
.endm
/* uc_mcontext.gp_regs[PT_NIP] */
.macro skip_illegal
    ld SCRATCH, 488(5)
    addi SCRATCH, SCRATCH, 4
    std SCRATCH, 488(5)
.endm
.macro sigaction handler
    .quad \handler, SA_SIGINFO, 0, 0
.endm
