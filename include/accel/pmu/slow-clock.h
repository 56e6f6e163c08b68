/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The time source beneath QEMU's virtual clock. It is the host's clock until
 * the engine slows it, and it never goes back. Any thread may call these.
 */

#ifndef ACCEL_PMU_SLOW_CLOCK_H
#define ACCEL_PMU_SLOW_CLOCK_H

/* In place of get_clock() and cpu_get_host_ticks() */
int64_t pmu_slow_clock(void);
int64_t pmu_slow_ticks(void);

/*
 * From now on, run at @rate times the host's speed, and stand still after
 * @headroom nanoseconds. The caller serializes calls of set, skip and release.
 */
void pmu_slow_clock_set(double rate, int64_t headroom);
/* Jump forward by @ns. The clock must be slowed. */
void pmu_slow_clock_skip(int64_t ns);
void pmu_slow_clock_release(void);

/* The nanoseconds that the clock has lost since the lag was last forgotten. */
int64_t pmu_slow_clock_lag(void);
void pmu_slow_clock_forget_lag(void);

#endif
