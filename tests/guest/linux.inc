/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Linux's constants, and whole system calls in the instructions of isa.inc. */

#include "isa.inc"

#define SIGILL      4
#define SIGSEGV     11
#define SIGCHLD     17
#define PROT_NONE   0
#define PROT_RW     3
#define PROT_RWX    7
#define PAGE        65536
/* CLONE_VM | CLONE_SIGHAND | CLONE_THREAD */
#define NEW_THREAD  0x10900

.macro protect protection
    argument_pointer 0
    argument 1, PAGE
    argument 2, \protection
    system_call __NR_mprotect
.endm

.macro handle signal, action
    set_pointer \action
    argument 0, \signal
    argument_pointer 1
    argument 2, 0
    argument 3, 8
    system_call __NR_rt_sigaction
.endm
