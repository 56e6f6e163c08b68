/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How an Arm CPU calls the clients of its counting engine: the exact PMU,
 * BRBE, SPE and the trace unit. A CPU with none of them has no engine.
 */

#ifndef TARGET_ARM_ENGINE_H
#define TARGET_ARM_ENGINE_H

#include "accel/pmu/engine.h"
#include "cpu.h"

void arm_engine_add_properties(ARMCPU *cpu);

/*
 * Call this after the ID registers are final, but before the system registers
 * are defined.
 */
bool arm_engine_realize(ARMCPU *cpu, Error **errp);

void arm_engine_reset(ARMCPU *cpu);

/* Call this before the exception changes any of the CPU's state. */
void arm_engine_take_exception(ARMCPU *cpu);

/*
 * Uncount the last instruction of a block, which has faulted without unwinding.
 */
void arm_engine_refund_last(CPUARMState *env);

/* CONTEXTIDR_ELx or OSLAR_EL1 has been written. */
void arm_trace_register_written(CPUARMState *env);

/*
 * With cpu->exact_pmu, these stand in for the two halves of pmu_op_start() and
 * pmu_op_finish(). Between them, env holds the counter's value.
 */
#define ARM_CYCLE_COUNTER 31
void arm_exact_pmu_op_start(CPUARMState *env, unsigned counter);
void arm_exact_pmu_op_finish(CPUARMState *env, unsigned counter);

/* PMMIR_EL1.SLOTS: at most one instruction retires in a cycle. */
#define ARM_EXACT_PMU_SLOTS 1

/* Count the overflow of @counter in the next one, if that selects CHAIN. */
void arm_exact_pmu_chain(CPUARMState *env, unsigned counter);

/* Drive the PMU's interrupt. With cpu->exact_pmu, injected faults apply. */
void arm_pmu_set_irq(ARMCPU *cpu, bool level);

/*
 * Accept an incoming migration whose ID registers announce fewer events, or no
 * slots.
 */
void arm_exact_pmu_accept_ids(ARMCPU *cpu);

/* These functions of helper.c's PMU are used by the exact PMU too. */
bool pmu_counter_enabled_at(CPUARMState *env, uint8_t counter, int el,
                            bool secure);
bool pmccntr_clockdiv_enabled(CPUARMState *env);
bool pmevcntr_is_64_bit(CPUARMState *env, int counter);
void pmu_update_irq(CPUARMState *env);

/* The engine filters by EL itself, but not by security state. */
static inline bool arm_pmu_needs_el_hooks(const ARMCPU *cpu)
{
    return !cpu->has_exact_pmu || cpu->has_el3;
}

/* PMCR.E gates the interrupt. */
static inline void arm_exact_pmu_pmcr_written(CPUARMState *env)
{
    if (env_archcpu(env)->exact_pmu) {
        pmu_update_irq(env);
    }
}

#endif
