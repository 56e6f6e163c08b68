/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The counting engine, as TCG's execution loop sees it.
 */

#ifndef ACCEL_PMU_EXEC_H
#define ACCEL_PMU_EXEC_H

#include "hw/core/cpu.h"
#include "exec/translation-block.h"

/* A block in the profile. Its first bytes tell which program it belongs to. */
typedef struct PMUBlock {
    uint64_t instructions;
    uint64_t address;
    uint8_t code[15];
    uint8_t code_size;
} PMUBlock;

/* -accel tcg,pmu-totals=on and pmu-profile=FILE */
void pmu_add_accel_properties(ObjectClass *oc);

void pmu_engine_unrealize(CPUState *cpu);

/*
 * Between blocks, before interrupts are chosen. Returns true if the
 * translation flags changed: the last block must not be linked to the next.
 */
bool pmu_engine_poll(CPUState *cpu);

/* The vCPU is leaving the execution loop, perhaps to sleep. */
void pmu_engine_leave(CPUState *cpu);

/* @tb was charged for, but its test on entry kept it from running. */
void pmu_engine_block_refused(CPUState *cpu, const TranslationBlock *tb);

/* The last @insns instructions of @tb were charged for, but won't run. */
static inline void pmu_engine_block_left(CPUState *cpu,
                                         const TranslationBlock *tb, int insns)
{
    if (tb_cflags(tb) & CF_PMU_COUNT) {
        cpu->neg.pmu.insns[tb->pmu_level] += insns;
        if (tb->pmu_block) {
            tb->pmu_block->instructions -= insns;
        }
    }
}

/* From translate-all.c: the instructions of @tb from @host_pc on, or -1. */
int tb_insns_left(TranslationBlock *tb, uintptr_t host_pc);

#endif
