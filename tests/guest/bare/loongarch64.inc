/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Start-up code and macros for tests/harness/bare_metal.py. The macros use
 * $t5 to $t8. Exceptions and interrupts go to `trap`, if the test has one.
 */

#include "isa.inc"

#define UART        0x1fe001e0
#define UART_LSR    5

#define CRMD        0x0
#define PRMD        0x1
#define ECFG        0x4
#define ESTAT       0x5
#define ERA         0x6
#define EENTRY      0xc
#define CRMD_IE     0x4

.macro send tag
    li.d $t8, UART
    li.d $t7, \tag
    st.b $t7, $t8, 0
.endm

.macro report register
    move $t6, \register
    send 'V'
    .rept 8
    st.b $t6, $t8, 0
    srli.d $t6, $t6, 8
    .endr
.endm

.macro checkpoint
    send 'C'
.Lwait\@:
    ld.b $t7, $t8, UART_LSR
    andi $t7, $t7, 1
    beqz $t7, .Lwait\@
    ld.b $t7, $t8, 0
.endm

.macro done
    csrwr $zero, ECFG
    send 'D'
.Lhalt\@:
    idle 0
    b .Lhalt\@
.endm

.macro write_csr csr, value
    li.d $t5, \value
    csrwr $t5, \csr
.endm

.macro report_csr csr
    csrrd $t5, \csr
    report $t5
.endm

/* The test's handler starts with this, after its `done`. */
.macro trap_handler
    .balign 4096
trap:
.endm

    .text
    .balign 4096
unexpected_trap:
    report_csr ESTAT
    report_csr ERA
    send '!'
    b .

    .weak trap
program _start
    set $t5, trap
    bnez $t5, 1f
    set $t5, unexpected_trap
1:  csrwr $t5, EENTRY
