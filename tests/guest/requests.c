/*
 * Client requests, by our header or with -DVALGRIND by Callgrind's. Every call
 * of burn() costs the same.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifdef VALGRIND
#include <valgrind/callgrind.h>
#define PERFVM_DUMP(name) CALLGRIND_DUMP_STATS_AT(name)
#define PERFVM_ZERO() CALLGRIND_ZERO_STATS
#define PERFVM_TOGGLE() CALLGRIND_TOGGLE_COLLECT
#define PERFVM_START() CALLGRIND_START_INSTRUMENTATION
#define PERFVM_STOP() CALLGRIND_STOP_INSTRUMENTATION
#else
#include "../../protocol/perfvm.h"
#endif

__attribute__((noinline)) void burn(void)
{
    for (int i = 0; i < 1000; i++) {
        __asm__ volatile("");
    }
}

static void burn_times(int times)
{
    while (times--) {
        burn();
    }
}

int main(void)
{
    burn_times(64);
    PERFVM_ZERO();
    burn_times(1);
    PERFVM_DUMP("one");
    burn_times(1);
    PERFVM_TOGGLE();
    burn_times(32);
    PERFVM_TOGGLE();
    burn_times(1);
    PERFVM_DUMP("two");
    PERFVM_STOP();
    burn_times(16);
    PERFVM_START();
    burn_times(3);
    PERFVM_DUMP("one");
    burn_times(4);
    return 0;
}
