/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Threads race on one word, so the result depends on just where each was
 * preempted. Only an exact replay prints the same again.
 */

#include <pthread.h>
#include <stdio.h>

#define THREADS 3

/* volatile, so that each access really happens. */
static volatile unsigned long shared, switches, last;

static void *race(void *id)
{
    /*
     * rr finds a preemption with a breakpoint, from 10000 branches before it.
     * In a short loop it would stop there thousands of times.
     */
#pragma clang loop unroll_count(1000)
    for (int i = 0; i < 500000; i++) {
        shared = shared * 31 + (unsigned long)id;
        if (last != (unsigned long)id) {
            last = (unsigned long)id;
            switches++;
        }
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];

    for (long i = 0; i < THREADS; i++) {
        pthread_create(&threads[i], NULL, race, (void *)(i + 1));
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    printf("%lu %lx\n", switches, shared);
    return 0;
}
