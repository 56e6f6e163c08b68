/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * -accel tcg,repeatable=on: the host may delay the guest, but never decides at
 * which instruction something happens. See docs/repeatable.md.
 */

#ifndef ACCEL_REPEATABLE_H
#define ACCEL_REPEATABLE_H

/* Set before any device exists. Nothing below may be called without it. */
extern bool pmu_repeatable;

/* The guest's time, in nanoseconds. Any thread may ask. */
int64_t pmu_clock_read(void);

/* The guest's date in nanoseconds since 1970, as its RTC has it. */
int64_t pmu_clock_date(void);

/*
 * For a device that needs the host's answer: once the current instruction has
 * ended, no vCPU runs and no time passes until each hold has been released. The
 * answer must reach the guest on the vCPUs' thread, for example through
 * async_run_on_cpu(). Both calls need the BQL.
 */
void pmu_schedule_hold(void);
void pmu_schedule_release(void);

/* Make an idle guest sleep in real time from now on. This needs the BQL. */
void pmu_schedule_pace(void);

/*
 * The main loop of TCG's single vCPU thread, which enters it with the BQL, and
 * the hooks that end a slice.
 */
G_NORETURN void pmu_schedule_run(void);
void pmu_schedule_kick(CPUState *cpu);
void pmu_schedule_note_interrupt(CPUState *cpu, int mask);
void pmu_schedule_end_slice(void);

/* @cpu takes an exception at @pc. An interrupt's @number is this constant. */
#define PMU_NO_EXCEPTION (-1)
void pmu_schedule_note_exception(CPUState *cpu, uint64_t pc, int number);

void pmu_repeatable_add_accel_properties(ObjectClass *oc);

/* Called as TCG starts. It fails with -icount, or an RTC on the host's time. */
bool pmu_repeatable_init(Error **errp);

#endif
