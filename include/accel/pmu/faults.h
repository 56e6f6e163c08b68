/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Faults on demand: the properties of the pmu-faults device, which may change
 * at any time. See docs/faults.md.
 */

#ifndef ACCEL_PMU_FAULTS_H
#define ACCEL_PMU_FAULTS_H

/* Migration stores these by number. */
typedef enum PMUFault {
    PMU_FAULT_SEED,
    PMU_FAULT_SKID,
    PMU_FAULT_IRQ_LATENCY,
    PMU_FAULT_IRQ_LOSS,
    PMU_FAULT_IRQ_SPURIOUS,
    PMU_FAULT_FLUSH_DELAY,
    PMU_FAULT_TRACE_OVERFLOW,
    PMU_FAULT_IMC_STALL,
    PMU_FAULTS
} PMUFault;

/*
 * The sections of the engine and of pmu-faults each store an array of exactly
 * this many faults, with no count. Any further one needs a subsection in both.
 */
#define PMU_STORED_FAULTS 8
QEMU_BUILD_BUG_ON(PMU_FAULTS != PMU_STORED_FAULTS);

/* The setting. 0 means that the fault is off. */
uint32_t pmu_fault(PMUFault fault);

/*
 * A number below @limit, on the vCPU's thread. Each vCPU has a sequence for
 * each fault, which depends on the seed alone.
 */
uint64_t pmu_fault_draw(CPUState *cpu, PMUFault fault, uint64_t limit);

/* For a fault that strikes once in so many events: how many until the next. */
uint64_t pmu_fault_draw_gap(CPUState *cpu, PMUFault fault);

#endif
