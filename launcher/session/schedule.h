/*
 * A repeatable machine's schedule: its seed, its date and its fingerprint
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SCHEDULE_H
#define PERFVM_SCHEDULE_H

#include "session/outcome.h"
#include "vm/monitor.h"

/* Gets the guest's date in nanoseconds, or else a message in @failure. */
typedef void ScheduleFn(void *opaque, int64_t date, const char *failure);

typedef struct Schedule {
    const SessionConfig *config;
    Monitor *monitor;
    Outcome *outcome;
    ScheduleFn *on_started;
    void *opaque;
} Schedule;

/*
 * Restarts the schedule with the run's seed and date. The guest must be stopped
 * for a lockstep answer, both here and in schedule_finish().
 */
void schedule_start(Schedule *schedule, ScheduleFn *on_started, void *opaque);

/*
 * Records why the run no longer repeats, and makes the guest's sleep take real
 * time, since it now has to wait for the outside world.
 */
void schedule_abandon(void *schedule, const char *cause);

/* Asks for the fingerprint, which is put in the outcome when QEMU replies. */
void schedule_finish(Schedule *schedule);

#endif
