/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the control registers of a POWER9 or POWER10 make each PMC count.
 */

#ifndef PPC_EXACT_PMU_EVENTS_H
#define PPC_EXACT_PMU_EVENTS_H

#include "accel/pmu/events.h"
#include "cpu.h"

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

#endif
