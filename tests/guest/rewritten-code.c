/*
 * Threads that each rewrite a function, among many versions and
 * then among a few, and call it. The versions of the second kind differ only
 * in their last instructions. It prints how many calls ran stale code.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define THREADS         2
#define FUNCTION_BYTES  256
#define MAX_NOPS        20

static long laps;

/* Some no-ops, and then: return @value. */
static void write_function(char *code, unsigned nops, unsigned value)
{
#if defined(ON_x86_64)
    const unsigned nop = 0x00401f0f, end[] = { 0xb8909090, value, 0xc3 };
#elif defined(ON_aarch64)
    const unsigned nop = 0xd503201f;
    const unsigned end[] = { 0x52800000 | value << 5, 0xd65f03c0 };
#elif defined(ON_ppc64le)
    const unsigned nop = 0x60000000, end[] = { 0x38600000 | value, 0x4e800020 };
#else
    const unsigned nop = 0x03400000;
    const unsigned end[] = { 0x03800004 | value << 10, 0x4c000020 };
#endif

    for (unsigned i = 0; i < nops; i++) {
        memcpy(code + i * sizeof(nop), &nop, sizeof(nop));
    }
    memcpy(code + nops * sizeof(nop), end, sizeof(end));
    __builtin___clear_cache(code, code + FUNCTION_BYTES);
}

static void *rewrite(void *code)
{
    unsigned seed = (unsigned long)code / FUNCTION_BYTES % THREADS;
    long stale = 0;

    for (long lap = 0; lap < laps; lap++) {
        unsigned value = rand_r(&seed) % (lap < laps / 4 ? 4096 : 3);

        write_function(code, rand_r(&seed) % 3 * MAX_NOPS / 2, value);
        stale += ((unsigned (*)(void))code)() != value;
    }
    return (void *)stale;
}

int main(int argc, char **argv)
{
    char *page = mmap(NULL, THREADS * FUNCTION_BYTES,
                      PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_t threads[THREADS];
    long stale = 0;

    laps = atol(argv[1]);
    for (int i = 0; i < THREADS; i++) {
        pthread_create(&threads[i], NULL, rewrite, page + i * FUNCTION_BYTES);
    }
    for (int i = 0; i < THREADS; i++) {
        void *count;

        pthread_join(threads[i], &count);
        stale += (long)count;
    }
    printf("%ld\n", stale);
    return 0;
}
