/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * -accel tcg,repeatable=on: the host may delay the guest, but never decides at
 * which instruction something happens. See docs/repeatable.md.
 */

#ifndef ACCEL_PMU_REPEATABLE_H
#define ACCEL_PMU_REPEATABLE_H

/* Set before any device exists. Nothing below may be called without it. */
extern bool pmu_repeatable;

/* The guest's time, in nanoseconds. Any thread may ask. */
int64_t pmu_clock_read(void);

/* The same since 1970, as the guest's RTC has it. */
int64_t pmu_clock_date(void);

/*
 * For a device that needs the host's answer: once the current instruction has
 * ended, no vCPU runs and no time passes until each hold has been released.
 * The answer must reach the guest on the vCPUs' thread, as async_run_on_cpu()
 * has it. Both need the BQL.
 */
void pmu_schedule_hold(void);
void pmu_schedule_release(void);

/* From now on an idle guest sleeps in real time. It needs the BQL. */
void pmu_schedule_pace(void);

/* For TCG, whose one thread runs the first under the BQL. */
G_NORETURN void pmu_schedule_run(void);
void pmu_schedule_kick(CPUState *cpu);
void pmu_schedule_note_interrupt(CPUState *cpu, int mask);
void pmu_schedule_note_timer(void);

/* @cpu takes an exception at @pc. An interrupt has no @number. */
#define PMU_NO_EXCEPTION (-1)
void pmu_schedule_note_exception(CPUState *cpu, uint64_t pc, int number);

/* For the accelerator. It fails if another clock is in the way. */
bool pmu_repeatable_init(Error **errp);

#endif
