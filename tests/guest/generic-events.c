/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Count each of perf's generic events that the driver takes, over work that
 * causes all of them, and print "NAME COUNT". One perf for each would be slow.
 */

#define _GNU_SOURCE
#include <stdio.h>
#include <sys/mman.h>

#include "events.h"

#define BYTES (4 << 20)
#define LEAF_BYTES 32

static void leaf(void)
{
}

static void call_a_cold_page(void)
{
    /* Far from the libraries, whose addresses other processes keep warm. */
    static char *next = (char *)0x60000000;
    int fd = memfd_create("code", 0);

    /* A store to the page itself would bring it into the shared TLB. */
    if (write(fd, (void *)leaf, LEAF_BYTES) == LEAF_BYTES) {
        next += 1 << 16;
        ((void (*)(void))mmap(next, LEAF_BYTES, PROT_READ | PROT_EXEC,
                              MAP_SHARED, fd, 0))();
    }
    close(fd);
}

/* The mapping stays, so that each event gets addresses that are cold. */
static void work(void)
{
    char *bytes = mmap(NULL, BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < BYTES; i += 256) {
            bytes[i] += bytes[i ^ 128];
            asm volatile("" : : "r"(bytes) : "memory");
        }
    }
    call_a_cold_page();
    madvise(bytes, BYTES, MADV_DONTNEED);
    if (!fork()) {
        _exit(0);
    }
}

static void try(const char *name, const char *operation, int type, int config)
{
    int fd = try_event((struct perf_event_attr) {
        .type = type, .config = config
    }, 0, -1, -1);

    if (fd >= 0) {
        work();
        printf("%s%s %ld\n", name, operation, read_count(fd));
        close(fd);
    }
}

int main(void)
{
    static const char *const plain[PERF_COUNT_HW_MAX] = {
        [PERF_COUNT_HW_CACHE_REFERENCES] = "cache-references",
        [PERF_COUNT_HW_CACHE_MISSES] = "cache-misses",
        [PERF_COUNT_HW_BRANCH_MISSES] = "branch-misses",
        [PERF_COUNT_HW_BUS_CYCLES] = "bus-cycles",
        [PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = "stalled-cycles-frontend",
        [PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = "stalled-cycles-backend",
        [PERF_COUNT_HW_REF_CPU_CYCLES] = "ref-cycles",
    };
    static const char *const caches[] = {
        "L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch",
    };
    static const char *const operations[] = {
        "-loads", "-load-misses", "-stores", "-store-misses", "-prefetches",
        "-prefetch-misses",
    };

    setbuf(stdout, NULL);
    for (int n = 0; n < PERF_COUNT_HW_MAX; n++) {
        if (plain[n]) {
            try(plain[n], "", PERF_TYPE_HARDWARE, n);
        }
    }
    for (int cache = 0; cache < 6; cache++) {
        for (int n = 0; n < 6; n++) {
            try(caches[cache], operations[n], PERF_TYPE_HW_CACHE,
                cache | n / 2 << 8 | n % 2 << 16);
        }
    }
    return 0;
}
