/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The model's queue, and its thread.
 *
 * Waking a thread costs as much as thousands of records, so it is woken only
 * for a long backlog. Whoever needs a result sooner runs the jobs itself.
 */

#include "qemu/osdep.h"
#include "qemu/lockable.h"
#include "qemu/thread.h"
#include "internal.h"

#define MAX_JOBS        (32 * KiB)
#define RECORDS_TO_WAKE (64 * KiB)
#define JOBS_TO_WAKE    (MAX_JOBS / 8)

typedef struct Job {
    PMUJobFn *fn;
    void *opaque;
    uint64_t first, second;
} Job;

static Job jobs[MAX_JOBS];

/* Each thread writes one of these two, so they must not share a cache line. */
static struct {
    size_t added;
    size_t added_at_wake, records_since_wake;
} QEMU_ALIGNED(128) producer;

static struct {
    size_t done;
    size_t awaited;
    QemuMutex lock;     /* held by the thread that runs jobs */
} QEMU_ALIGNED(128) consumer;

static QemuEvent has_work, has_reached_awaited;

static void run_until(size_t ticket)
{
    while (!pmu_queue_is_past(ticket)) {
        const Job *job = &jobs[consumer.done % MAX_JOBS];

        job->fn(job->opaque, job->first, job->second);
        qatomic_set_mb(&consumer.done, consumer.done + 1);
        if (consumer.done == qatomic_read(&consumer.awaited)) {
            qemu_event_set(&has_reached_awaited);
        }
    }
}

static void *run_thread(void *unused)
{
    for (;;) {
        qemu_event_wait(&has_work);
        qemu_event_reset(&has_work);
        while (!pmu_queue_is_idle()) {
            pmu_queue_finish();
        }
    }
    return NULL;
}

static bool has_second_core(void)
{
#ifdef CONFIG_LINUX
    cpu_set_t cores;

    return sched_getaffinity(0, sizeof(cores), &cores) || CPU_COUNT(&cores) > 1;
#else
    return g_get_num_processors() > 1;
#endif
}

bool pmu_queue_start(void)
{
    static bool has_tried, has_thread;
    static QemuThread thread;

    if (!has_tried && has_second_core()) {
        qemu_mutex_init(&consumer.lock);
        qemu_event_init(&has_work, false);
        qemu_event_init(&has_reached_awaited, false);
        qemu_thread_create(&thread, "pmu-model", run_thread, NULL,
                           QEMU_THREAD_DETACHED);
        has_thread = true;
    }
    has_tried = true;
    return has_thread;
}

size_t pmu_queue_ticket(void)
{
    return qatomic_load_acquire(&producer.added);
}

bool pmu_queue_is_past(size_t ticket)
{
    return (ssize_t)(qatomic_load_acquire(&consumer.done) - ticket) >= 0;
}

static void wake_thread(void)
{
    producer.added_at_wake = producer.added;
    producer.records_since_wake = 0;
    qemu_event_set(&has_work);
}

void pmu_queue_finish(void)
{
    if (!pmu_queue_is_idle()) {
        QEMU_LOCK_GUARD(&consumer.lock);
        run_until(pmu_queue_ticket());
    }
}

/* The caller wakes while there are jobs left, so the thread never runs dry. */
void pmu_queue_wait(size_t ticket)
{
    if (pmu_queue_is_past(ticket)) {
        return;
    }
    ticket += (producer.added - ticket) / 2;
    qemu_event_reset(&has_reached_awaited);
    qatomic_set_mb(&consumer.awaited, ticket);
    wake_thread();
    while (!pmu_queue_is_past(ticket)) {
        qemu_event_wait(&has_reached_awaited);
        qemu_event_reset(&has_reached_awaited);
    }
}

void pmu_queue_defer(PMUJobFn *fn, void *opaque, uint64_t first,
                     uint64_t second, size_t records)
{
    pmu_queue_wait(producer.added + 1 - MAX_JOBS);
    jobs[producer.added % MAX_JOBS] = (Job) { fn, opaque, first, second };
    qatomic_store_release(&producer.added, producer.added + 1);
    producer.records_since_wake += records;
    if (producer.records_since_wake >= RECORDS_TO_WAKE ||
        producer.added - producer.added_at_wake >= JOBS_TO_WAKE) {
        wake_thread();
    }
}

void pmu_queue_follow(PMUJobFn *fn, void *opaque, uint64_t first,
                      uint64_t second)
{
    if (pmu_queue_is_idle()) {
        fn(opaque, first, second);
    } else {
        pmu_queue_defer(fn, opaque, first, second, 0);
    }
}
