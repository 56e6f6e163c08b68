/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Start-up code and macros for tests/harness/bare_metal.py. The program takes
 * the place of powernv's firmware. The macros use r26 to r31 and CTR.
 * Performance monitor interrupts go to `trap`, and threads other than the
 * first to `secondary`, if the test has those.
 */

#include "isa.inc"

#define UART        0x60300d00103f8
#define UART_LSR    5

#define DEC         22
#define SRR0        26
#define SRR1        27
#define HSRR0       314
#define HSRR1       315
#define LPCR        318
#define LPIDR       319
#define PTCR        464
#define PSSCR       855
#define HID0        1008
#define PIR         1023

#define HID0_HILE           0x0800000000000000
#define LPCR_UPRT_HR_LD     0x520000
#define PSSCR_ESL_EC        0x300000

#define MSR_SF_LE   0x8000000000000001
#define MSR_HV      0x1000000000000000
#define MSR_EE      0x8000
#define MSR_PR      0x4000

/* One radix tree maps the first GiB to itself, for every level. */
#define PARTITIONS  0x200000
#define PROCESSES   0x210000
#define ROOT        0x220000
#define LEAVES      0x230000
#define TREE        (0x40000000000000ad | ROOT)
#define RADIX       0x8000000000000000

.macro set64 register, value
    lis \register, (\value)@highest
    ori \register, \register, (\value)@higher
    sldi \register, \register, 32
    oris \register, \register, (\value)@h
    ori \register, \register, (\value)@l
.endm

.macro send tag
    set64 31, UART
    li 30, \tag
    stb 30, 0(31)
.endm

.macro report register
    mr 29, \register
    send 'V'
    .rept 8
    stb 29, 0(31)
    srdi 29, 29, 8
    .endr
.endm

.macro checkpoint
    send 'C'
.Lwait\@:
    lbz 30, UART_LSR(31)
    andi. 30, 30, 1
    beq .Lwait\@
    lbz 30, 0(31)
.endm

.macro halt
.Lhalt\@:
    .long 0x4c0002e4    /* stop */
    b .Lhalt\@
.endm

.macro done
    send 'D'
    halt
.endm

/* 6 instructions, the write last. */
.macro write_spr spr, value
    set64 28, \value
    mtspr \spr, 28
.endm

.macro report_spr spr
    mfspr 28, \spr
    report 28
.endm

/* Memory, big-endian. */
.macro poke address, value
    set64 27, \address
    set64 28, \value
    stdbrx 28, 0, 27
.endm

.macro peek register, address
    set64 27, \address
    ldbrx \register, 0, 27
.endm

.macro report_memory address
    peek 28, \address
    report 28
.endm

/* Run what follows with these MSR bits, up to `leave`, which never retires. */
.macro enter bits
    write_spr HSRR1, MSR_SF_LE | (\bits)
    set 28, .Lentered\@
    mtspr HSRR0, 28
    hrfid
.Lentered\@:
.endm

.macro leave
    illegal
.endm

/* The test's handler starts with this, after its `done`. */
.macro trap_handler
trap:
.endm

.macro big_endian word
    .byte (\word) >> 24, ((\word) >> 16) & 0xff
    .byte ((\word) >> 8) & 0xff, (\word) & 0xff
.endm

.macro branch_if_defined label
    set 26, \label
    cmpdi 26, 0
    mtctr 26
    bnectr
.endm

    .weak trap, secondary
program _start
    /* Threads start here, big-endian. */
    .org 0x10
    big_endian 0x7f4000a6   /* mfmsr 26 */
    big_endian 0x635a0001   /* ori 26, 26, LE */
    big_endian 0x7f5b03a6   /* mtsrr1 26 */
    big_endian 0x3b402000   /* li 26, 0x2000 */
    big_endian 0x7f5a03a6   /* mtsrr0 26 */
    big_endian 0x4c000024   /* rfid */

    .org 0x100
    .rept (0xe40 - 0x100) / 4
    bl unexpected_trap
    .endr
    /* An illegal instruction: go on after it, as the hypervisor. */
    mfspr 26, HSRR0
    addi 26, 26, 4
    mtctr 26
    bctr
    .rept (0xf00 - 0xe50) / 4
    bl unexpected_trap
    .endr
    branch_if_defined trap
    .rept (0x1800 - 0xf14) / 4
    bl unexpected_trap
    .endr
unexpected_trap:
    mflr 28
    report 28
    report_spr SRR0
    send '!'
    halt

    .org 0x2000
    write_spr HID0, HID0_HILE
    write_spr LPCR, LPCR_UPRT_HR_LD
    write_spr DEC, 1 << 54
    write_spr PSSCR, PSSCR_ESL_EC
    /* A thread with no work stores nothing, however late it starts. */
    mfspr 26, PIR
    cmpdi 26, 0
    beq 1f
    set 26, secondary
    cmpdi 26, 0
    bne 1f
    halt
1:
    .irp partition, 0, 1
    poke PARTITIONS + 16 * \partition, RADIX | TREE
    poke PARTITIONS + 16 * \partition + 8, RADIX | PROCESSES
    .endr
    poke PROCESSES, TREE
    poke ROOT, 0x8000000000000009 | LEAVES
    poke LEAVES, 0xc000000000000187
    write_spr PTCR, PARTITIONS
    write_spr LPIDR, 1
    mfspr 26, PIR
    cmpdi 26, 0
    beq 1f
    branch_if_defined secondary
1:
