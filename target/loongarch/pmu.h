/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * LoongArch performance counters under TCG
 */

#ifndef LOONGARCH_PMU_H
#define LOONGARCH_PMU_H

#include "cpu.h"

/* PERFCTRL0, PERFCNTR0, PERFCTRL1 and so on, as far as the manual goes. */
#define LOONGARCH_CSR_PERF_FIRST    0x200
#define LOONGARCH_CSR_PERF_LAST     0x23f

#if defined(CONFIG_TCG) && !defined(CONFIG_USER_ONLY)
void loongarch_pmu_add_properties(LoongArchCPU *cpu);
bool loongarch_pmu_realize(LoongArchCPU *cpu, Error **errp);
void loongarch_pmu_unrealize(LoongArchCPU *cpu);
void loongarch_pmu_reset(LoongArchCPU *cpu);

/* An exception is about to be taken, from the current privilege level. */
void loongarch_pmu_exception(CPUState *cs);

/* A subsection of the CPU's state: the timer's deadline and LL's reservation */
extern const VMStateDescription vmstate_loongarch_tcg;
#else
static inline void loongarch_pmu_add_properties(LoongArchCPU *cpu)
{
}

static inline bool loongarch_pmu_realize(LoongArchCPU *cpu, Error **errp)
{
    return true;
}

static inline void loongarch_pmu_unrealize(LoongArchCPU *cpu)
{
}

static inline void loongarch_pmu_reset(LoongArchCPU *cpu)
{
}
#endif

#endif
