/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The wire from a core's PMU to its interrupt controller, on which faults can
 * delay, lose or invent an interrupt. The engine migrates its state.
 */

#ifndef ACCEL_PMU_INTERRUPT_H
#define ACCEL_PMU_INTERRUPT_H

/* This runs under the BQL. */
typedef void PMUInterruptFn(CPUState *cpu, bool level);

void pmu_interrupt_connect(CPUState *cpu, PMUInterruptFn *fn);

/*
 * For a PMU with a line. Call it after each write that bears on the level,
 * changed or not: that is what ends a spurious interrupt.
 */
void pmu_interrupt_set(CPUState *cpu, bool level);

/* For a PMU that sends messages. Its reset sets the level to false. */
void pmu_interrupt_send(CPUState *cpu);

#endif
