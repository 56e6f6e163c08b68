/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For AArch64: sink-join-race TYPE SINK LAPS
 * CPU 0 traces in short sessions, while an event of CPU 1 keeps joining the
 * same sink and failing to start. Prints how many sessions left trace.
 */

#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "affinity.h"
#include "events.h"

#define PAGE        4096
#define AUX_SIZE    (16 * PAGE)

/* The source refuses this unless the kernel runs at EL2. */
#define CONTEXTID_EL2 (1 << 15)

typedef struct Trace {
    int fd;
    /* volatile, since the kernel moves its head. */
    volatile struct perf_event_mmap_page *page;
} Trace;

static Trace working, failing;
static atomic_long failures;

static Trace open_trace(struct perf_event_attr attr, int cpu)
{
    Trace trace = { .fd = open_event(attr, -1, cpu) };

    trace.page = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED,
                      trace.fd, 0);
    if (trace.page == MAP_FAILED) {
        err(1, "mmap");
    }
    trace.page->aux_offset = 2 * PAGE;
    trace.page->aux_size = AUX_SIZE;
    if (mmap(NULL, AUX_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, trace.fd,
             2 * PAGE) == MAP_FAILED) {
        err(1, "mmap of the AUX area");
    }
    return trace;
}

static void *keep_failing(void *unused)
{
    move_to(1);
    for (;;) {
        ioctl(failing.fd, PERF_EVENT_IOC_ENABLE, 0);
        ioctl(failing.fd, PERF_EVENT_IOC_DISABLE, 0);
        /* Each failure writes a record. */
        if (failing.page->data_tail != failing.page->data_head) {
            failing.page->data_tail = failing.page->data_head;
            failures++;
        }
    }
}

int main(int argc, char **argv)
{
    struct perf_event_attr attr = {
        .type = atol(argv[1]),
        .disabled = 1,
        .exclude_kernel = 1,
    };
    pthread_t thread;
    long with_trace = 0;

    sscanf(argv[2], "%llx", &attr.config2);
    working = open_trace(attr, 0);
    attr.config = CONTEXTID_EL2;
    failing = open_trace(attr, 1);
    pthread_create(&thread, NULL, keep_failing, NULL);
    move_to(0);

    for (long laps = atol(argv[3]); laps--;) {
        for (long before = failures; failures == before;) {
            /* The other CPU must be at work, also on a busy host. */
        }
        ioctl(working.fd, PERF_EVENT_IOC_ENABLE, 0);
        ioctl(working.fd, PERF_EVENT_IOC_DISABLE, 0);
        with_trace += working.page->aux_tail != working.page->aux_head;
        working.page->aux_tail = working.page->aux_head;
    }
    if (failing.page->aux_head) {
        errx(1, "the event of CPU 1 has traced");
    }
    printf("%ld\n", with_trace);
    return 0;
}
