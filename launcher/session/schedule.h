/*
 * A repeatable machine's schedule: its seed, its date and its fingerprint
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SCHEDULE_H
#define PERFVM_SCHEDULE_H

#include "session/outcome.h"
#include "vm/monitor.h"

/* @date is the guest's, or @failure tells why there is none. */
typedef void ScheduleFn(void *opaque, int64_t date, const char *failure);

typedef struct Schedule {
    const SessionConfig *config;
    Monitor *monitor;
    Outcome *outcome;
    ScheduleFn *on_started;
    void *opaque;
} Schedule;

/* The guest must be waiting for an answer, here and at the finish. */
void schedule_start(Schedule *schedule, ScheduleFn *on_started, void *opaque);

/* The run no longer repeats. The guest has to wait for the outside world. */
void schedule_abandon(void *schedule, const char *cause);

/* The outcome gets the fingerprint when the monitor is next read. */
void schedule_finish(Schedule *schedule);

#endif
