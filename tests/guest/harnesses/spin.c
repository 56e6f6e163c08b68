/*
 * A library for pytest's benchmarks. A step takes three instructions.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

void spin(int steps)
{
    asm volatile("1: nop; dec %0; jnz 1b" : "+r"(steps)); /* the change */
}
