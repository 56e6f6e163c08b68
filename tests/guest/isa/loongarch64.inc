/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The portable instructions of ../isa.inc, for LoongArch. */

#define LAPS    $s0
#define POINTER $s1
#define SCRATCH $t0

.macro set register, value
    lu12i.w \register, %abs_hi20(\value)
    ori \register, \register, %abs_lo12(\value)
.endm
.macro set_number register, value
    lu12i.w \register, (\value) >> 12
    ori \register, \register, (\value) & 0xfff
.endm

.macro set_laps n
    set_number LAPS, \n
.endm
.macro set_pointer symbol
    set POINTER, \symbol
.endm
.macro filler
    addi.d SCRATCH, SCRATCH, 1
.endm
.macro lap label
    addi.d LAPS, LAPS, -1
    bnez LAPS, \label
.endm
.macro jump_to label
    b \label
.endm
.macro call_to label
    bl \label
.endm
.macro call_pointer
    nop
    jirl $ra, POINTER, 0
.endm
.macro return
    jr $ra
.endm

.macro load
    ld.w SCRATCH, POINTER, 0
.endm
.macro store
    st.w SCRATCH, POINTER, 0
.endm
.macro next_word
    addi.d POINTER, POINTER, 8
.endm
.macro next_page
    addu16i.d POINTER, POINTER, 1
.endm
.macro atomic_add
    amadd_db.w $zero, LAPS, POINTER
.endm
/* The host can't do an unaligned one atomically. */
.macro atomic_exclusive
    addi.d SCRATCH, POINTER, 1
    amadd_db.w $zero, LAPS, SCRATCH
.endm

.macro argument n, value
    set_number $a\n, \value
.endm
.macro argument_pointer n
    move $a\n, POINTER
.endm
.macro system_call number
    ori $a7, $zero, \number
    syscall 0
.endm
.macro if_result_zero label
    nop
    beqz $a0, \label
.endm

.macro illegal
    .word 0
.endm
/* uc_mcontext.sc_pc */
.macro skip_illegal
    ld.d SCRATCH, $a2, 176
    addi.d SCRATCH, SCRATCH, 4
    st.d SCRATCH, $a2, 176
.endm
.macro sigaction handler
    .quad \handler, SA_SIGINFO, 0
.endm
