/* SPDX-License-Identifier: GPL-2.0-or-later */
/* With -DEXTRA=N, one small function among busy ones does N more laps. */

#include <stdio.h>
#include <stdlib.h>

#define COUNT 100000

static int numbers[COUNT];

static int by_value(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static __attribute__((noinline)) void checksum(long laps)
{
#pragma clang loop unroll(disable)
    for (long i = 0; i < laps; i++) {
        asm volatile("");
    }
}

int main(int argc, char **argv)
{
    for (int i = 0; i < COUNT; i++) {
        numbers[i] = rand() / 2;
    }
    qsort(numbers, COUNT, sizeof(int), by_value);
    checksum(argc + 1000 + EXTRA);
    return 0;
}
