/*
 * A multiboot "kernel" that prints nothing, and spins or (-DHALT) sleeps.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define MULTIBOOT_MAGIC 0x1badb002

    .text
    .long MULTIBOOT_MAGIC, 0, -MULTIBOOT_MAGIC

    .globl _start
_start:
#ifdef HALT
    hlt
#endif
    jmp _start
