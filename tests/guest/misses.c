/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Programs whose misses follow from theory:
 *
 *   misses sweep COUNT STRIDE ROUNDS   load COUNT bytes, STRIDE apart
 *   misses pattern|random LAPS         one branch that is regular, or not
 *   misses cycle|scatter LAPS          the same for one indirect call
 *   misses recurse DEPTH ROUNDS
 *   misses matrix                      sum one by rows, then by columns
 *   misses flush PAGE ROUNDS           load from 30 pages, and protect them
 *   misses remap ROUNDS                fill 1 MiB of new pages, and unmap them
 *
 * With HUGE in the environment, it asks for huge pages.
 */

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define SIDE 1024
/* Too few for a huge page */
#define PAGES 30
#define MIB (1 << 20)

/* volatile, so that each access and branch survives the optimizer. */
static volatile int sink;

/* Small pages that are there already, so that no fault disturbs the caches. */
static void *fresh(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                       0);

    madvise(pages, size, getenv("HUGE") ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    madvise(pages, size, MADV_POPULATE_READ);
    return pages;
}

static NOINLINE void sweep(size_t count, size_t stride, long rounds)
{
    const char *bytes = fresh(count * stride);

    while (rounds--) {
        for (size_t i = 0; i < count; i++) {
            asm volatile("" : : "r"(bytes[i * stride]) : "memory");
        }
    }
}

static NOINLINE void flush(size_t page, long rounds)
{
    char *bytes = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

    while (rounds--) {
        mprotect(bytes, PAGES * page, PROT_NONE);
        mprotect(bytes, PAGES * page, PROT_READ);
        for (size_t i = 0; i < PAGES; i++) {
            asm volatile("" : : "r"(bytes[i * page]) : "memory");
        }
    }
}

static NOINLINE void remap(long rounds)
{
    while (rounds--) {
        /* volatile, since nothing reads them */
        volatile char *bytes = mmap(NULL, MIB, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        for (size_t i = 0; i < MIB; i += 256) {
            bytes[i] = 1;
        }
        munmap((void *)bytes, MIB);
    }
}

static inline uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return *state >> 60;
}

static NOINLINE void branch(long laps, int random)
{
    uint64_t state = 1;

#pragma clang loop unroll(disable)
    while (laps--) {
        uint64_t bits = (next_random(&state) & -random) |
                        (0x0b >> (laps & 3) & (random - 1));

        if (bits & 1) {
            sink = 0;
        }
    }
}

static NOINLINE void first(void)
{
    sink = 1;
}

static NOINLINE void second(void)
{
    sink = 2;
}

static NOINLINE void call(long laps, int random)
{
    /* volatile, so that the call stays indirect. */
    static void (*volatile functions[])(void) = { first, second };
    uint64_t state = 1;

    while (laps--) {
        functions[next_random(&state) & random]();
    }
}

static NOINLINE void recurse(long depth)
{
    if (depth) {
        recurse(depth - 1);
    }
    sink = 0;
}

NOINLINE void by_rows(const int (*matrix)[SIDE])
{
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            asm volatile("" : : "r"(matrix[row][column]));
        }
    }
}

NOINLINE void by_columns(const int (*matrix)[SIDE])
{
    for (int column = 0; column < SIDE; column++) {
        for (int row = 0; row < SIDE; row++) {
            asm volatile("" : : "r"(matrix[row][column]));
        }
    }
}

int main(int argc, char **argv)
{
    const char *name = argv[1];

    if (!strcmp(name, "sweep")) {
        sweep(atol(argv[2]), atol(argv[3]), atol(argv[4]));
    } else if (!strcmp(name, "pattern") || !strcmp(name, "random")) {
        branch(atol(argv[2]), !strcmp(name, "random"));
    } else if (!strcmp(name, "cycle") || !strcmp(name, "scatter")) {
        call(atol(argv[2]), !strcmp(name, "scatter"));
    } else if (!strcmp(name, "flush")) {
        flush(atol(argv[2]), atol(argv[3]));
    } else if (!strcmp(name, "remap")) {
        remap(atol(argv[2]));
    } else if (!strcmp(name, "recurse")) {
        for (long rounds = atol(argv[3]); rounds--;) {
            recurse(atol(argv[2]));
        }
    } else {
        const void *matrix = fresh(sizeof(int[SIDE][SIDE]));

        by_rows(matrix);
        by_columns(matrix);
    }
    return 0;
}
