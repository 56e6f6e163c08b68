/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For each argument, count a loop of that many laps through perf's mmap page
 * and RDPMC, and print the instructions from one RDPMC to the next.
 */

#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static int64_t sign_extend(uint64_t value, unsigned width)
{
    return (int64_t)(value << (64 - width)) >> (64 - width);
}

/* 3 + 2 * laps + 1 instructions follow the first RDPMC. */
static int64_t measure(volatile struct perf_event_mmap_page *page, long laps)
{
    uint64_t before, low, high;
    uint32_t sequence;
    long left;

    /* The page changes if the kernel moves or reloads the counter. */
    do {
        sequence = page->lock;
        left = laps;
        asm volatile("rdpmc; shl $32, %%rdx; or %%rax, %%rdx; mov %%rdx, %0\n"
                     "1: dec %3; jnz 1b; rdpmc"
                     : "=&r"(before), "=&a"(low), "=&d"(high), "+r"(left)
                     : "c"(page->index - 1) : "memory");
    } while (page->lock != sequence);

    return sign_extend((high << 32 | low) - before, page->pmc_width);
}

int main(int argc, char **argv)
{
    struct perf_event_attr attr = {
        .size = sizeof(attr),
        .config = PERF_COUNT_HW_INSTRUCTIONS,
        .exclude_kernel = 1,
    };
    int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
    struct perf_event_mmap_page *page =
        mmap(NULL, sizeof(*page), PROT_READ, MAP_SHARED, fd, 0);

    if (page == MAP_FAILED || !page->cap_user_rdpmc || !page->index) {
        fputs("RDPMC is not offered\n", stderr);
        return 1;
    }
    for (int i = 1; i < argc; i++) {
        printf("%ld\n", measure(page, atol(argv[i])));
    }
    return 0;
}
