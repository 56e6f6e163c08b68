/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The wire from a core's PMU to its interrupt controller, on which faults can
 * delay, lose or invent an interrupt. The engine migrates its state. The
 * rules of engine.h on threads apply.
 */

#ifndef ACCEL_PMU_INTERRUPT_H
#define ACCEL_PMU_INTERRUPT_H

/* Passes @level on to the controller. It runs under the BQL. */
typedef void PMUInterruptFn(CPUState *cpu, bool level);

/* Once, after pmu_engine_realize() and before either call below. */
void pmu_interrupt_connect(CPUState *cpu, PMUInterruptFn *fn);

/*
 * For a PMU with a line. Call it after each write that bears on the level,
 * changed or not: that is what ends a spurious interrupt.
 */
void pmu_interrupt_set(CPUState *cpu, bool level);

/*
 * For a PMU that sends messages: call the function with true, at once unless a
 * fault is on. Its reset sets the level to false, which drops one under way.
 */
void pmu_interrupt_send(CPUState *cpu);

#endif
