/*
 * Uses of memory whose addresses, levels and contention follow from the source.
 *
 *   share STRIDE LAPS    two threads count in words that are STRIDE bytes apart
 *   fork STRIDE LAPS     two processes do, each through an address of its own
 *   private STRIDE LAPS  two processes do, at one address but not in one page
 *   turns STRIDE LAPS    the two threads count one after the other
 *   chase BYTES LOADS    follow a ring of pointers through that much memory
 *   fields LAPS          read one field of a structure in each lap
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define _GNU_SOURCE
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "affinity.h"

#define NOINLINE __attribute__((noinline))
#define PAGE 65536
#define ITEMS 100000

/* volatile, so that each lap loads and stores */
volatile long counters[PAGE / sizeof(long)] __attribute__((aligned(PAGE)));
char ring[64 << 20] __attribute__((aligned(PAGE)));

struct item {
    long cold[3];
    long hot;
    long colder[4];
} items[ITEMS];

static long laps;
static pthread_barrier_t *start;

static void begin_on(int cpu)
{
    move_to(cpu);
    pthread_barrier_wait(start);
}

static NOINLINE void *count_left(void *word)
{
    begin_on(0);
    for (long i = laps; i; i--) {
        *(volatile long *)word += 1;    /* left */
    }
    return NULL;
}

static NOINLINE void *count_right(void *word)
{
    begin_on(1);
    for (long i = laps; i; i--) {
        *(volatile long *)word += 2;    /* right */
    }
    return NULL;
}

static void *map(int flags, int fd)
{
    return mmap(NULL, PAGE, PROT_READ | PROT_WRITE, flags, fd, 0);
}

static void count(const char *how, size_t stride)
{
    int file = memfd_create("counters", 0);
    bool takes_turns = !strcmp(how, "turns");
    char *words = (char *)counters;
    pthread_barrierattr_t shared;
    pthread_t thread;

    start = map(MAP_SHARED | MAP_ANONYMOUS, -1);
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(start, &shared, takes_turns ? 1 : 2);
    if (takes_turns) {
        count_left(words);
        count_right(words + stride);
    } else if (!strcmp(how, "share")) {
        pthread_create(&thread, NULL, count_right, words + stride);
        count_left(words);
        pthread_join(thread, NULL);
    } else {
        bool is_shared = !strcmp(how, "fork") && !ftruncate(file, PAGE);

        words = is_shared ? map(MAP_SHARED, file) : words;
        if (!fork()) {
            count_right((is_shared ? map(MAP_SHARED, file) : words) + stride);
            _exit(0);
        }
        count_left(words);
        wait(NULL);
    }
}

static NOINLINE void *chase(void *next)
{
    for (long i = laps; i; i--) {
        /* volatile, since nothing uses the result */
        next = *(void *volatile *)next;
    }
    return next;
}

/* Downwards, so that no prefetch helps. The words differ from line to line. */
static void *make_ring(size_t bytes)
{
    const size_t step = sysconf(_SC_LEVEL1_DCACHE_LINESIZE);
    void *next = ring + bytes - step + (bytes / step - 1) % 8 * 8;

    for (size_t line = 0; line < bytes / step; line++) {
        void **word = (void **)(ring + line * step) + line % 8;

        *word = next;
        next = word;
    }
    return next;
}

NOINLINE long read_hot(const struct item *item)
{
    return item->hot;
}

int main(int argc, char **argv)
{
    laps = atol(argv[argc - 1]);
    if (!strcmp(argv[1], "chase")) {
        return !chase(make_ring(atol(argv[2])));
    }
    if (!strcmp(argv[1], "fields")) {
        for (long i = 0; i < laps; i++) {
            asm volatile("" : : "r"(read_hot(&items[i % ITEMS])));
        }
        return 0;
    }
    count(argv[1], atol(argv[2]));
    return 0;
}
