/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The wire from a PMU to its interrupt controller, on which faults can delay,
 * lose or invent an interrupt. The rules of engine.h on threads apply.
 */

#ifndef ACCEL_PMU_INTERRUPT_H
#define ACCEL_PMU_INTERRUPT_H

#include "accel/pmu/engine.h"

/* Passes @level on to the controller. It runs under the BQL. */
typedef void PMUInterruptFn(CPUState *cpu, bool level);

/* Runs while an interrupt is on its way. */
typedef struct PMUDelay {
    PMUCounter cycles;
} PMUDelay;

typedef struct PMUWire {
    PMUInterruptFn *fn;
    bool wanted;        /* by the PMU */
    bool asserted;      /* at the controller */
    PMUDelay delay;
} PMUWire;

/* After pmu_engine_realize(). */
void pmu_wire_init(PMUWire *wire, CPUState *cpu, PMUInterruptFn *fn);

/*
 * For a PMU with a line. Call it after each write that bears on the level,
 * changed or not: that is what ends a spurious interrupt.
 */
void pmu_wire_set(PMUWire *wire, bool level);

/*
 * For a PMU that sends messages: call the function with true, at once unless a
 * fault is on. Its reset sets the level to false, which drops one under way.
 */
void pmu_wire_send(PMUWire *wire);

extern const struct VMStateDescription vmstate_pmu_wire;

/*
 * The same for the wire of the core's PMU, which alone has spurious interrupts.
 * The engine keeps and migrates that one.
 */
void pmu_interrupt_connect(CPUState *cpu, PMUInterruptFn *fn);
void pmu_interrupt_set(CPUState *cpu, bool level);
void pmu_interrupt_send(CPUState *cpu);

#endif
