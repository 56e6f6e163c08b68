/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The portable instructions of ../isa.inc, for 64-bit and 32-bit x86. */

#define SA_RESTORER 0x04000000
#define SCRATCH     %eax

#ifdef __x86_64__
#define LAPS        %ebx
#define POINTER     %rbp
#define POINTER32   %ebp
#define ARGUMENTS   %edi, %esi, %edx, %r10d
#define KERNEL      syscall
#define WORD        .quad
/* The instruction pointer in a handler's ucontext. */
#define SAVED_IP    168(%rdx)
#else
#define LAPS        %ebp
#define POINTER     %edi
#define POINTER32   %edi
#define ARGUMENTS   %ebx, %ecx, %edx, %esi
#define KERNEL      int $0x80
#define WORD        .long
#define SAVED_IP    76(%ecx)
#endif

.macro set_laps n
    mov $(\n), LAPS
    nop
.endm
.macro set_pointer symbol
    mov $(\symbol), POINTER32
    nop
.endm
.macro filler
    inc SCRATCH
.endm
.macro lap label
    dec LAPS
    jnz \label
.endm
.macro jump_to label
    jmp \label
.endm
.macro call_to label
    call \label
.endm
.macro call_pointer
    nop
    call *POINTER
.endm
.macro return
    ret
.endm

.macro load
    mov (POINTER), SCRATCH
.endm
.macro store
    mov SCRATCH, (POINTER)
.endm
.macro next_word
    add $8, POINTER
.endm
.macro next_page
    add $65536, POINTER
.endm
.macro atomic_add
    lock add LAPS, (POINTER)
.endm
/* TCG can't do an unaligned one atomically. */
.macro atomic_exclusive
    nop
    lock add LAPS, 1(POINTER)
.endm

.macro move_to_nth n, source, first, rest:vararg
    .if \n
    move_to_nth (\n - 1), \source, \rest
    .else
    mov \source, \first
    .endif
.endm
.macro argument n, value
    move_to_nth \n, $(\value), ARGUMENTS
    nop
.endm
.macro argument_pointer n
    move_to_nth \n, POINTER32, ARGUMENTS
.endm
.macro system_call number
    mov $(\number), %eax
    KERNEL
.endm
.macro if_result_zero label
    test %eax, %eax
    jz \label
.endm

.macro illegal
    ud2
.endm
.macro skip_illegal
    mov SAVED_IP, SCRATCH
    add $2, SCRATCH
    mov SCRATCH, SAVED_IP
.endm
.macro sigaction handler
    WORD \handler, SA_SIGINFO | SA_RESTORER, .Lrestorer\@
    .quad 0
    .pushsection .text.restorer, "ax"
.Lrestorer\@:
    system_call __NR_rt_sigreturn
    .popsection
.endm
