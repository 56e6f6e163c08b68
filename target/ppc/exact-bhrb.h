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
    unsigned levels;    /* those that the registers let record */
    unsigned filter;
    /* POWER9 only: whether the guest uses it, and when that lapses */
    bool is_used;
    PMUCounter lapse;
    uint64_t ring[BHRB_ENTRIES];
    uint8_t newest;
} PPCExactBHRB;

void exact_bhrb_init(PPCExactBHRB *bhrb, PowerPCCPU *cpu);
void exact_bhrb_reset(PPCExactBHRB *bhrb);

/* MMCR0 or MMCRA may have changed. MMCR0 leaves @levels unfrozen. */
void exact_bhrb_configure(PPCExactBHRB *bhrb, unsigned levels);

/* For clrbhrb and mfbhrbe */
void exact_bhrb_clear(PPCExactBHRB *bhrb);
uint64_t exact_bhrb_read(PPCExactBHRB *bhrb, unsigned age);

#endif
