/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The model's queue: jobs that run in order, on a second thread, while the vCPU
 * goes on.
 *
 * Only a machine whose vCPUs share one thread defers anything. On any other the
 * queue is always idle, so every job runs at once, on its caller's thread.
 */

#ifndef ACCEL_PMU_QUEUE_H
#define ACCEL_PMU_QUEUE_H

typedef void PMUJobFn(void *opaque, uint64_t first, uint64_t second);

/* Run @fn after the jobs in the queue, or at once if there are none. */
void pmu_queue_follow(PMUJobFn *fn, void *opaque, uint64_t first,
                      uint64_t second);

/* Returns when all jobs have run. Any thread may call this, but no job. */
void pmu_queue_finish(void);

/* A ticket stands for the jobs that were in the queue when it was taken. */
size_t pmu_queue_ticket(void);
bool pmu_queue_is_past(size_t ticket);
void pmu_queue_wait(size_t ticket);

static inline bool pmu_queue_is_idle(void)
{
    return pmu_queue_is_past(pmu_queue_ticket());
}

#endif
