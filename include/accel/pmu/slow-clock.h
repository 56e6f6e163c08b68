/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The host's clock as the virtual clock sees it. It is the host's own until the
 * engine slows it, and it never goes back. Any thread may call these.
 */

#ifndef ACCEL_PMU_SLOW_CLOCK_H
#define ACCEL_PMU_SLOW_CLOCK_H

/* In place of get_clock() and cpu_get_host_ticks() */
int64_t pmu_slow_clock(void);
int64_t pmu_slow_ticks(void);

/*
 * From now on, run at @rate times the host's, and stand still after @headroom
 * nanoseconds. Calls of these three must not overlap.
 */
void pmu_slow_clock_set(double rate, int64_t headroom);
/* Step forward, while it is slowed. */
void pmu_slow_clock_skip(int64_t ns);
void pmu_slow_clock_release(void);

/* How many nanoseconds it has lost since they were last forgotten */
int64_t pmu_slow_clock_lag(void);
void pmu_slow_clock_forget_lag(void);

#endif
