/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For builds in which no Arm CPU has an engine: user mode, or no TCG. */

#include "qemu/osdep.h"
#include "hw/irq.h"
#include "engine.h"

void arm_engine_add_properties(ARMCPU *cpu)
{
}

bool arm_engine_realize(ARMCPU *cpu, Error **errp)
{
    return true;
}

void arm_engine_reset(ARMCPU *cpu)
{
}

void arm_engine_take_exception(ARMCPU *cpu)
{
}

void arm_engine_refund_last(CPUARMState *env)
{
}

void arm_trace_register_written(CPUARMState *env)
{
}

void arm_exact_pmu_op_start(CPUARMState *env, unsigned counter)
{
    g_assert_not_reached();
}

void arm_exact_pmu_op_finish(CPUARMState *env, unsigned counter)
{
    g_assert_not_reached();
}

void arm_exact_pmu_chain(CPUARMState *env, unsigned counter)
{
}

void arm_pmu_set_irq(ARMCPU *cpu, bool level)
{
    qemu_set_irq(cpu->pmu_interrupt, level);
}

void arm_exact_pmu_accept_ids(ARMCPU *cpu)
{
}
