/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The counting engine, as TCG's execution loop sees it. Call poll and leave on
 * the vCPU's thread, and only while cpu->pmu.active.
 */

#ifndef ACCEL_PMU_EXEC_H
#define ACCEL_PMU_EXEC_H

#include "exec/translation-block.h"

/* Give the class of TCG's accelerator the engine's properties. */
void pmu_add_accel_properties(ObjectClass *oc);

/* Free the engine, if there is one, once the vCPU's thread has ended. */
void pmu_engine_unrealize(CPUState *cpu);

/*
 * Between blocks, before interrupts are chosen: deliver full logs, sound alarms
 * and renew the budgets. Returns true if the translation flags changed: the
 * last block must not be linked to the next.
 */
bool pmu_engine_poll(CPUState *cpu);

/* The vCPU leaves the loop, perhaps to sleep: empty the logs, sound alarms. */
void pmu_engine_leave(CPUState *cpu);

/*
 * @tb's instructions were counted, but its test on entry kept it from running.
 */
void pmu_engine_block_refused(CPUState *cpu, const TranslationBlock *tb);

/* The last @insns instructions of @tb were counted, but won't run. */
void pmu_engine_block_left(CPUState *cpu, const TranslationBlock *tb,
                           int insns);

/* Translated code has been left by longjmp(), perhaps for an exception. */
void pmu_engine_unwound(CPUState *cpu);

/* In translate-all.c: how many instructions @tb has from @host_pc on, or -1. */
int tb_insns_left(TranslationBlock *tb, uintptr_t host_pc);

#endif
