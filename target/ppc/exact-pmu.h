/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The PMU of a POWER9 or POWER10 thread, on the counting engine.
 */

#ifndef PPC_EXACT_PMU_H
#define PPC_EXACT_PMU_H

#include "accel/pmu/branch-log.h"

/* exact-bhrb.c: the branch history */

#define BHRB_ENTRIES 32

typedef struct PPCExactBHRB {
    PowerPCCPU *cpu;
    PMUBranchReader reader;
    unsigned levels;    /* the privilege levels that are recorded */
    unsigned filter;
    /* POWER9 only: whether the guest uses the BHRB, and when that expires */
    bool is_used;
    PMUCounter lapse;
    uint64_t ring[BHRB_ENTRIES];
    uint8_t newest;
} PPCExactBHRB;

extern const VMStateDescription vmstate_exact_bhrb;

void exact_bhrb_init(PPCExactBHRB *bhrb, PowerPCCPU *cpu);
void exact_bhrb_reset(PPCExactBHRB *bhrb);

/*
 * Call this when MMCR0 or MMCRA may have changed. @levels are the privilege
 * levels that MMCR0 doesn't freeze.
 */
void exact_bhrb_configure(PPCExactBHRB *bhrb, unsigned levels);

/* For clrbhrb and mfbhrbe */
void exact_bhrb_clear(PPCExactBHRB *bhrb);
uint64_t exact_bhrb_read(PPCExactBHRB *bhrb, unsigned age);

/* exact-pmu-events.c: what the control registers make each PMC count */

#define PROGRAMMABLE_PMCS 4
#define CODE_MARKED 0x100

typedef struct PPCEvent {
    uint64_t code;
    const char *name;   /* perf's, or NULL */
    uint64_t sources;
    bool needs_run_latch;
    const PMUTerm *terms;   /* a weighted sum, instead of @sources */
} PPCEvent;

/* The event of PMC @n + 1, as Linux and perf write it. */
uint64_t exact_pmu_event_code(const CPUPPCState *env, int n);

/*
 * Returns NULL if @code selects nothing. An event that isn't modelled has
 * neither sources nor terms.
 */
const PPCEvent *exact_pmu_find_event(const CPUPPCState *env, uint64_t code);

/* exact-pmu.c */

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
