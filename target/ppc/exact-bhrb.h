/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The branch history of a POWER9 or POWER10 thread, on the counting engine.
 */

#ifndef PPC_EXACT_BHRB_H
#define PPC_EXACT_BHRB_H

#include "accel/pmu/branch-log.h"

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

#endif
