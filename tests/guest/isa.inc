/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A portable instruction set for programs whose counts follow from their
 * source. Each macro is the same number of instructions everywhere:
 *
 *   macro                  instructions    meaning
 *   set_laps N             2               LAPS = N, below 2^31
 *   set_pointer SYMBOL     2               POINTER = SYMBOL
 *   filler                 1
 *   lap LABEL              2, 1 branch     if (--LAPS) goto LABEL
 *   jump_to, call_to LABEL 1, 1 branch
 *   call_pointer           2, 1 branch
 *   return                 1, 1 branch     calls don't nest
 *   load, store            1               32 bits between SCRATCH and POINTER
 *   next_word, next_page   1               POINTER += 8, or 65536
 *   atomic_add             1               on *POINTER, with no retry loop
 *   atomic_exclusive       2               one that stops all other vCPUs
 *   argument N, VALUE      2               of the next system call, N from 0
 *   argument_pointer N     1
 *   system_call NUMBER     2               keeps LAPS and POINTER
 *   if_result_zero LABEL   2, 1 branch
 *   illegal                0               raises SIGILL, and never retires
 *   skip_illegal           3               in its handler: resume after it
 *   sigaction HANDLER      data            the kernel's struct, with SA_SIGINFO
 *
 * What differs all the same is in tests/harness/pmus.py.
 */

#include <asm/unistd.h>

#define SA_SIGINFO 4

#if defined(__loongarch64)
#include "isa/loongarch64.inc"
#elif defined(__x86_64__) || defined(__i386__)
#include "isa/x86.inc"
#elif defined(__aarch64__)
#include "isa/aarch64.inc"
#elif defined(__powerpc64__)
#include "isa/ppc64le.inc"
#endif

.macro program name
    .text
    .globl \name
    .type \name, @function
    .balign 64
\name:
.endm

/* 4 instructions. It ends the calling thread alone. */
.macro finish
    argument 0, 0
    system_call __NR_exit
.endm
