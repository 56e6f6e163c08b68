/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For builds in which no CPU can have an engine: user mode, or no TCG.
 */

#include "qemu/osdep.h"
#include "exec/helper-proto-common.h"
#include "internal.h"

void pmu_engine_unrealize(CPUState *cpu)
{
}

void pmu_pace_leave(PMUEngine *e)
{
}

void pmu_pace_wake(PMUEngine *e)
{
}

void helper_pmu_request(CPUArchState *env)
{
    g_assert_not_reached();
}
