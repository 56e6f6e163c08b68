/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The counting engine as the source of the guest's time, for accel/repeatable/.
 * The rules of engine.h on threads apply.
 */

#ifndef ACCEL_PMU_CLOCK_SOURCE_H
#define ACCEL_PMU_CLOCK_SOURCE_H

#include "accel/pmu/engine.h"

/*
 * Declare that the guest's time comes from the engines, and have @add_cpu
 * called for each new one. Call this before any CPU exists. An engine then does
 * nothing that depends on the host's timing: it never slows the clock, and it
 * leaves pmu_engine_age_features() to the caller.
 */
void pmu_become_clock_source(void (*add_cpu)(CPUState *cpu));

/* The cycles that @cpu has run while counting, without the model's stalls. */
uint64_t pmu_engine_run_cycles(CPUState *cpu);

/* Let the engine turn off the features that no counter has needed for long. */
void pmu_engine_age_features(CPUState *cpu);

#endif
