/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The PMU of a POWER9 or POWER10 thread, on the counting engine.
 */

#ifndef PPC_EXACT_PMU_H
#define PPC_EXACT_PMU_H

#include "accel/pmu/engine.h"
#include "exact-bhrb.h"

typedef struct PPCExactPMU PPCExactPMU;

PPCExactPMU *exact_pmu_new(PowerPCCPU *cpu);
void exact_pmu_free(PPCExactPMU *pmu);

/* Bring the PMCs in env->spr up to date. */
void exact_pmu_save_sprs(PPCExactPMU *pmu);

/* Load the counts and configuration from env->spr. env->nip must be valid. */
void exact_pmu_load_sprs(PPCExactPMU *pmu);

/* Call this when MMCR0 has changed. */
void exact_pmu_update_irq(PPCExactPMU *pmu);

PPCExactBHRB *exact_pmu_bhrb(PPCExactPMU *pmu);
void exact_pmu_query(PPCExactPMU *pmu, PmuInfo *info);

#endif
