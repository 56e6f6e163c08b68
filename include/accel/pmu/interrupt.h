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

typedef struct PMUWire {
    PMUInterruptFn *fn;
    bool wanted;        /* the level that the PMU drives */
    bool asserted;      /* the level that the controller sees */
    PMUCounter delay;   /* runs while a fault holds an interrupt back */
} PMUWire;

/* Call this after pmu_engine_realize(). */
void pmu_wire_init(PMUWire *wire, CPUState *cpu, PMUInterruptFn *fn);

/*
 * For a PMU with a level-triggered line. Call this after each register write
 * that bears on the level, even if the level stays the same, since that is what
 * ends a spurious interrupt.
 */
void pmu_wire_set(PMUWire *wire, bool level);

/*
 * For a PMU that sends messages: call the wire's function with true, at once
 * unless a fault is on. On reset, such a PMU calls pmu_wire_set() with false to
 * drop a delayed message.
 */
void pmu_wire_send(PMUWire *wire);

extern const struct VMStateDescription vmstate_pmu_wire;

/*
 * The engine keeps and migrates the wire of the core's PMU, which is the only
 * one with spurious interrupts. These are its pmu_wire_init(), pmu_wire_set()
 * and pmu_wire_send().
 */
void pmu_interrupt_connect(CPUState *cpu, PMUInterruptFn *fn);
void pmu_interrupt_set(CPUState *cpu, bool level);
void pmu_interrupt_send(CPUState *cpu);

#endif
