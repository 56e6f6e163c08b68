/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Start-up code and macros for tests/harness/bare_metal.py: a BIOS that runs
 * the test in flat 32-bit mode. The macros use EAX, ECX and EDX.
 */

#include "isa.inc"

#define ROM         0xf0000
#define UART        0x3f8
#define UART_LSR    0x3fd
#define IDT         0x1000
#define TSS         0x2000
#define USER_STACK  0x7000
#define STACK       0x8000
/* Zeroed memory for the test. */
#define SPARE       0x10000

#define KERNEL_CS   0x08
#define KERNEL_DS   0x10
#define USER_CS     0x1b
#define USER_DS     0x23
#define TSS_SELECTOR 0x28

#define APIC_ID     0xfee00020
#define APIC_TPR    0xfee00080
#define APIC_SVR    0xfee000f0
#define APIC_ICR    0xfee00300
#define APIC_LVTPC  0xfee00340

.macro send tag
    mov $UART, %dx
    mov $(\tag), %al
    out %al, %dx
.endm

.macro report_edx_eax
    push %edx
    push %eax
    send 0x56   /* V */
    .rept 2
    pop %eax
    .rept 4
    out %al, %dx
    shr $8, %eax
    .endr
    .endr
.endm

.macro report operand
    mov \operand, %eax
    xor %edx, %edx
    report_edx_eax
.endm

.macro checkpoint
    send 0x43   /* C */
    mov $UART_LSR, %dx
.Lwait\@:
    in %dx, %al
    test $1, %al
    jz .Lwait\@
    mov $UART, %dx
    in %dx, %al
.endm

.macro done
    cli
    send 0x44   /* D */
.Lhalt\@:
    hlt
    jmp .Lhalt\@
.endm

/* 4 instructions. */
.macro write_msr msr, value
    mov $(\msr), %ecx
    mov $((\value) & 0xffffffff), %eax
    mov $(((\value) >> 32) & 0xffffffff), %edx
    wrmsr
.endm

.macro report_msr msr
    mov $(\msr), %ecx
    rdmsr
    report_edx_eax
.endm

/* An interrupt gate that user mode may call too. */
.macro set_gate entry, handler
    mov $(\handler), %eax
    mov %ax, \entry
    movl $(0xee000000 | KERNEL_CS), 2 + \entry
    shr $16, %eax
    mov %ax, 6 + \entry
.endm
.macro handle vector, handler
    set_gate (IDT + 8 * \vector), \handler
.endm

/* With INIT and SIPI. It comes through the start-up code, like the first. */
.macro wake_cpu id
    movl $(\id) << 24, APIC_ICR + 0x10
    movl $0x4500, APIC_ICR
    movl $0x4600 | ROM >> 12, APIC_ICR
.endm

/* 6 instructions. User mode may do I/O. */
.macro enter_user_mode
    push $USER_DS
    push $USER_STACK
    push $0x3002
    push $USER_CS
    push $.Luser\@
    iret
.Luser\@:
.endm

    .section .reset, "ax"
    .code16
    ljmp $(ROM >> 4), $0
    .balign 16

program _start
    lgdtl %cs:gdt_register - _start
    lidtl %cs:idt_register - _start
    mov $1, %eax
    mov %eax, %cr0
    ljmpl $KERNEL_CS, $protected

    .balign 8
gdt:
    .quad 0, 0x00cf9b000000ffff, 0x00cf93000000ffff
    .quad 0x00cffb000000ffff, 0x00cff3000000ffff
    .quad 0x0000890000000067 | TSS << 16
gdt_register:
    .word 6 * 8 - 1
    .long gdt
idt_register:
    .word 256 * 8 - 1
    .long IDT

    .code32
unexpected_trap:
    report (%esp)
    report 4(%esp)
    send 0x21   /* ! */
    jmp .

protected:
    mov $KERNEL_DS, %eax
    mov %eax, %ss
    mov %eax, TSS + 8
    mov $STACK, %esp
    mov $USER_DS, %eax
    mov %eax, %ds
    mov %eax, %es
    mov %esp, TSS + 4
    mov $TSS_SELECTOR, %eax
    ltr %ax
    mov $IDT, %edx
1:  set_gate 0(%edx), unexpected_trap
    add $8, %edx
    cmp $IDT + 256 * 8, %edx
    jne 1b
    movl $0x1ff, APIC_SVR
