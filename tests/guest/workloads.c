/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The benchmarks' workloads. For each line of input, "NAME THREADS", run that
 * one on that many threads, and answer with a line. Each is short, so that
 * the turns of a pair meet the same noise.
 */

#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEYS        20000
#define TABLE_WORDS (2 << 20)

static uint64_t table[TABLE_WORDS];
/* volatile, so that the work survives the optimizer. */
static volatile uint64_t sink;

static uint32_t next_random(uint32_t *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state >> 8;
}

static void sift_down(uint32_t *heap, unsigned at, unsigned size)
{
    for (unsigned child; (child = 2 * at + 1) < size; at = child) {
        uint32_t parent = heap[at];

        if (child + 1 < size && heap[child] < heap[child + 1]) {
            child++;
        }
        if (parent >= heap[child]) {
            break;
        }
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

/* Heapsort, then formatting and parsing: short blocks, calls and returns. */
static void *branchy(void *unused)
{
    uint32_t keys[KEYS], state = 1;
    uint64_t sum = 0;
    char text[32];

    for (int i = 0; i < KEYS; i++) {
        keys[i] = next_random(&state);
    }
    for (int i = KEYS / 2; i--;) {
        sift_down(keys, i, KEYS);
    }
    for (int size = KEYS; --size;) {
        snprintf(text, sizeof(text), "%u", keys[0]);
        sum += atol(text);
        keys[0] = keys[size];
        sift_down(keys, 0, size);
    }
    sink = sum;
    return NULL;
}

/* Long enough that starting a second thread is a small part of it. */
static void *long_branchy(void *unused)
{
    for (int round = 0; round < 6; round++) {
        branchy(NULL);
    }
    return NULL;
}

/* Sweeps and scattered updates over 16 MiB. */
static void *memory(void *unused)
{
    uint32_t state = 1;

    for (int i = 1; i < TABLE_WORDS; i++) {
        table[i] += table[i - 1];
    }
    for (int i = 0; i < 20000; i++) {
        table[next_random(&state) % TABLE_WORDS] ^= i;
    }
    sink = table[TABLE_WORDS - 1];
    return NULL;
}

/* What dd bs=1 does. */
static void *syscalls(void *unused)
{
    int zero = open("/dev/zero", O_RDWR);
    char byte;

    for (int i = 0; i < 10000; i++) {
        if (read(zero, &byte, 1) != 1 || write(zero, &byte, 1) != 1) {
            abort();
        }
    }
    close(zero);
    return NULL;
}

static void run_on_two_cpus(void *(*workload)(void *))
{
    pthread_attr_t attributes;
    pthread_t second;
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    CPU_SET(1, &cpus);
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof(cpus), &cpus);
    if (pthread_create(&second, &attributes, workload, NULL)) {
        abort();
    }
    workload(NULL);
    pthread_join(second, NULL);
    pthread_attr_destroy(&attributes);
}

int main(void)
{
    static const struct {
        const char *name;
        void *(*run)(void *);
    } workloads[] = {
        { "branchy", branchy }, { "long", long_branchy },
        { "memory", memory }, { "syscalls", syscalls },
    };
    char name[16];
    cpu_set_t cpus;
    int threads;

    CPU_ZERO(&cpus);
    CPU_SET(0, &cpus);
    sched_setaffinity(0, sizeof(cpus), &cpus);

    while (scanf("%15s %d", name, &threads) == 2) {
        for (int i = 0; i < sizeof(workloads) / sizeof(*workloads); i++) {
            if (strcmp(name, workloads[i].name)) {
                continue;
            }
            if (threads == 2) {
                run_on_two_cpus(workloads[i].run);
            } else {
                workloads[i].run(NULL);
            }
        }
        puts("done");
        fflush(stdout);
    }
    return 0;
}
