/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the files of the repeatable machine share.
 */

#ifndef ACCEL_REPEATABLE_INTERNAL_H
#define ACCEL_REPEATABLE_INTERNAL_H

#include "accel/pmu/clock-source.h"
#include "accel/repeatable.h"
#include "hw/core/cpu.h"

/* clock.c. Only the vCPUs' thread may change the time. */
#define PMU_CLOCK_LIMIT (INT64_MAX / 2)
extern int64_t pmu_clock_now;
/* The speed of a vCPU. A change takes effect at the next turn. */
extern unsigned pmu_clock_cycles_per_ns;
/* Make pmu_clock_date() go on from @second, without changing the RTC. */
void pmu_clock_set_date(int64_t second);
/* Advance with @cpu, one of @sharers that are awake. NULL stops the clock. */
void pmu_clock_follow(CPUState *cpu, unsigned sharers);
void pmu_clock_skip(int64_t time);
/*
 * The followed vCPU's cycle count when the clock reaches @time. If that is
 * more than 2^31 ns away, the answer is for an earlier time.
 */
uint64_t pmu_clock_cycle_at(int64_t time);

/* fingerprint.c */
#define PMU_NEW_TURN (PMU_NO_EXCEPTION - 1)
/* @what is an exception's number, PMU_NO_EXCEPTION or PMU_NEW_TURN. */
void pmu_fingerprint_add(CPUState *cpu, uint64_t pc, int what);
/* Clear the hash, and log to the file @log from now on unless it is NULL. */
bool pmu_fingerprint_restart(const char *log, Error **errp);
bool pmu_fingerprint_read(uint64_t *value, Error **errp);

/* schedule.c */
extern uint32_t pmu_schedule_seed;
void pmu_schedule_init(void);
void pmu_schedule_restart(void);
/* Skip a random time, so that each seed has its ticks at other instructions. */
void pmu_schedule_shift_phase(void);

#endif
