/*
 * Two calls of a loop, for i386 or 32-bit Arm with no C library.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

__attribute__((noinline)) void burn(void)
{
    for (int i = 0; i < 1000; i++) {
        __asm__ volatile("");
    }
}

void _start(void)
{
    burn();
    burn();
#ifdef ON_x86_64
    __asm__ volatile("mov $1, %eax; xor %ebx, %ebx; int $0x80");
#else
    __asm__ volatile("movs r7, 1; movs r0, 0; svc 0");
#endif
}
