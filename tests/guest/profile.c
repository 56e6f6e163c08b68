/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Spend 75% of the instructions in three_quarters() and 25% in one_quarter(),
 * under main() and outer(). Given a second argument, make system calls.
 */

#include <stdlib.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

/* volatile, so that the loops survive the optimizer. */
static volatile unsigned long sink;

static inline __attribute__((always_inline)) void spin(unsigned long laps)
{
#pragma clang loop unroll(disable)
    for (unsigned long i = 0; i < laps; i++) {
        sink += i;
    }
}

/* Its callers need a frame, so that every unwinder can pass them. */
NOINLINE void not_a_leaf(void)
{
    sink++;
}

NOINLINE void three_quarters(unsigned long laps)
{
    not_a_leaf();
    spin(3 * laps);
}

NOINLINE void one_quarter(unsigned long laps)
{
    not_a_leaf();
    spin(laps);
}

NOINLINE void outer(unsigned long laps)
{
    for (int round = 0; round < 10; round++) {
        three_quarters(laps / 10);
        one_quarter(laps / 10);
    }
    sink++;
}

NOINLINE void in_kernel(unsigned long laps)
{
    while (laps--) {
        sink += getppid();
        /* Laps of one length can fall in step with the sampling period. */
        spin(laps * laps % 211);
    }
}

int main(int argc, char **argv)
{
    unsigned long laps = atol(argv[1]);

    if (argc > 2) {
        in_kernel(laps);
    } else {
        outer(laps);
    }
    return 0;
}
