/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The settings of the injected faults, and the random numbers that place them.
 */

#include "qemu/osdep.h"
#include "qemu/xxhash.h"
#include "internal.h"

const uint32_t *pmu_fault_settings;

uint32_t pmu_fault(PMUFault fault)
{
    return pmu_fault_settings ? qatomic_read(&pmu_fault_settings[fault]) : 0;
}

uint64_t pmu_fault_draw(CPUState *cpu, PMUFault fault, uint64_t limit)
{
    uint64_t position = cpu->pmu.engine->fault_draws[fault]++;

    return qemu_xxhash64_4(pmu_fault(PMU_FAULT_SEED), cpu->cpu_index, fault,
                           position) % limit;
}

uint64_t pmu_fault_draw_gap(CPUState *cpu, PMUFault fault)
{
    uint64_t mean = MAX(pmu_fault(fault), 1);

    return 1 + pmu_fault_draw(cpu, fault, 2 * mean - 1);
}
