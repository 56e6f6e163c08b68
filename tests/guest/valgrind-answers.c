/*
 * Print RUNNING_ON_VALGRIND, and walk an array before and after a start
 * request. With an argument, first announce an adapter as CodSpeed's do, and
 * then run no benchmark.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdio.h>
#include <string.h>
#include <valgrind/callgrind.h>

/* It fits in every first-level cache. */
static char array[8192] __attribute__((aligned(4096)));

/* The pointer is volatile so that the loads stay. */
__attribute__((noinline)) void walk(volatile char *bytes)
{
    for (int i = 0; i < sizeof(array); i += 64) {
        (void)bytes[i];
    }
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        CALLGRIND_DUMP_STATS_AT("Metadata: adapter 1.0");
        walk(array);
        return 0;
    }
    printf("%u\n", RUNNING_ON_VALGRIND);
    memset(array, 1, sizeof(array));
    walk(array);
    CALLGRIND_ZERO_STATS;
    walk(array);
    CALLGRIND_DUMP_STATS_AT("warm");
    CALLGRIND_START_INSTRUMENTATION;
    walk(array);
    CALLGRIND_DUMP_STATS_AT("cold");
    return 0;
}
