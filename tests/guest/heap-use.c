/*
 * Allocations, system calls and page faults that follow from the source.
 * -DPLANT=KIND plants a regression on the line that names that kind.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../../protocol/perfvm.h"

#define NOINLINE __attribute__((noinline))
#define LAPS 1000
#define PAGES 100
/* The largest page of any guest */
#define STRIDE 65536

enum { NONE, ALLOCATION, SYSTEM_CALL, PEAK };
#ifndef PLANT
#define PLANT NONE
#endif

static void *volatile last; /* volatile, so that no call is optimized out */

static void *keep(void *block)
{
    return last = block;
}

/* It reaches malloc() by a jump. */
NOINLINE void *get(size_t size)
{
    return malloc(size);
}

static NOINLINE void churn(void)
{
    for (int i = 0; i < LAPS; i++) {
        void *block = keep(calloc(3, 7));

        if (PLANT == ALLOCATION) {
            free(keep(malloc(16))); /* ALLOCATION */
        }
        free(keep(realloc(block, 100)));
    }
}

static NOINLINE void hoard(void)
{
    void *blocks[10];

    for (int i = 0; i < 10; i++) {
        blocks[i] = keep(malloc(PLANT == PEAK ? 20000 : 10000)); /* PEAK */
    }
    for (int i = 0; i < 10; i++) {
        free(blocks[i]);
    }
}

static NOINLINE void odd_ones(void)
{
    void *block;

    free(keep(aligned_alloc(64, 640)));
    free(keep(get(50)));
    if (!posix_memalign(&block, 256, 5000)) {
        free(keep(block));
    }
}

static NOINLINE void log_lines(int fd)
{
    for (int i = 0; i < LAPS; i++) {
        (void)!write(fd, "line\n", 5);
        for (int j = 0; PLANT == SYSTEM_CALL && j < 4; j++) {
            (void)!write(fd, "more\n", 5); /* SYSTEM_CALL */
        }
    }
}

static NOINLINE void touch(volatile char *area) /* so each store stays */
{
    for (int i = 0; i < PAGES; i++) {
        area[i * STRIDE] = 1; /* FAULT */
    }
}

static long count_faults(void)
{
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

int main(void)
{
    int fd = open("/dev/null", O_WRONLY);
    char *area = mmap(NULL, PAGES * STRIDE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    long faults;

    madvise(area, PAGES * STRIDE, MADV_NOHUGEPAGE);
    free(keep(malloc(1)));
    count_faults();
    PERFVM_DUMP("start");
    faults = count_faults();
    churn();
    hoard();
    odd_ones();
    log_lines(fd);
    touch(area);
    faults = count_faults() - faults;
    PERFVM_DUMP("work");
    printf("%ld\n", faults);
    return 0;
}
