/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Start-up code and macros for tests/harness/bare_metal.py. The macros use
 * x14 to x17. Exceptions and interrupts go to `trap`, if the test has one.
 */

#include "isa.inc"

#define UART            0x09000000
#define UART_FLAGS      0x18
#define UART_RX_EMPTY   4
#define UART_CONTROL    0x30
#define UART_ENABLE     0x301

#define GIC_DISTRIBUTOR 0x08000000
#define GIC_CPU         0x08010000

/* Four instructions, whatever the value. */
.macro set register, value
    movz \register, (\value) & 0xffff
    movk \register, ((\value) >> 16) & 0xffff, lsl 16
    movk \register, ((\value) >> 32) & 0xffff, lsl 32
    movk \register, ((\value) >> 48) & 0xffff, lsl 48
.endm

.macro send tag
    mov x17, UART
    mov x16, \tag
    strb w16, [x17]
.endm

.macro report register
    mov x15, \register
    send 'V'
    .rept 8
    strb w15, [x17]
    lsr x15, x15, 8
    .endr
.endm

.macro checkpoint
    send 'C'
.Lwait\@:
    ldr w16, [x17, UART_FLAGS]
    tbnz w16, UART_RX_EMPTY, .Lwait\@
    ldr w16, [x17]
.endm

.macro done
    msr daifset, 3
    send 'D'
.Lhalt\@:
    wfi
    b .Lhalt\@
.endm

.macro write_register name, value
    set x14, \value
    msr \name, x14
.endm

.macro report_register name
    mrs x14, \name
    report x14
.endm

.macro write_word address, value
    set x15, \address
    set x14, \value
    str w14, [x15]
.endm

.macro report_word address
    set x15, \address
    ldr w14, [x15]
    report x14
.endm

/* Let a PPI through the GICv2, which is the machine's default. */
.macro enable_ppi number
    write_word GIC_DISTRIBUTOR, 1
    write_word (GIC_DISTRIBUTOR + 0x100), (1 << (16 + \number))
    write_word (GIC_CPU + 4), 0xff
    write_word GIC_CPU, 1
    msr daifclr, 2
.endm

/* The test's handler starts with this, after its `done`. */
.macro trap_handler
trap:
.endm

    .text
    .balign 2048
vectors:
    .rept 16
    b dispatch
    .balign 128
    .endr

    .weak trap
dispatch:
    ldr x17, 2f
    cbz x17, 1f
    br x17
1:  report_register esr_el1
    report_register elr_el1
    send '!'
    b .
    .balign 8
2:  .quad trap

program _start
    write_word (UART + UART_CONTROL), UART_ENABLE
    adr x14, vectors
    msr vbar_el1, x14
    isb
