/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Fault injection. The engine keeps a setting and a random sequence for each
 * fault, and the hardware that the fault affects acts on them. See
 * docs/faults.md.
 */

#ifndef ACCEL_PMU_FAULTS_H
#define ACCEL_PMU_FAULTS_H

typedef enum PMUFault {
#define PMU_FAULT(id, ...) PMU_FAULT_##id
#include "accel/pmu/faults.h.inc"
    PMU_FAULTS
} PMUFault;

/*
 * The migration streams of the engine and of pmu-faults each store an array of
 * exactly this many faults, with no count. A further fault needs a subsection
 * in both.
 */
#define PMU_STORED_FAULTS 8
QEMU_BUILD_BUG_ON(PMU_FAULTS != PMU_STORED_FAULTS);

/* The setting, 0 for off. Any thread may ask, and it may change at any time. */
uint32_t pmu_fault(PMUFault fault);

/*
 * Returns a random number below @limit, which must not be 0. Call this on the
 * thread of a @cpu that has an engine. Each vCPU's sequence for each fault
 * depends on the seed alone.
 */
uint64_t pmu_fault_draw(CPUState *cpu, PMUFault fault, uint64_t limit);

/* For a fault that strikes once in so many events: how many until the next. */
uint64_t pmu_fault_draw_gap(CPUState *cpu, PMUFault fault);

/*
 * The pmu-faults device points this at its array of PMU_FAULTS settings, once
 * and under the BQL.
 */
extern const uint32_t *pmu_fault_settings;

/*
 * Restart the random sequence of @fault, or all sequences if @fault is the
 * seed. This waits for each vCPU, and drops the BQL meanwhile.
 */
void pmu_faults_changed(PMUFault fault);

/* Migration has replaced the settings. The sequences go on where they were. */
void pmu_faults_loaded(void);

#endif
