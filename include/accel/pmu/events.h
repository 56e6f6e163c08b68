/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the counting engine can count. Sources never overlap, and an event is
 * the sum of some of them, as a bit mask.
 */

#ifndef ACCEL_PMU_EVENTS_H
#define ACCEL_PMU_EVENTS_H

#include "qemu/bitops.h"
#include "qemu/qemu-pmu-plugin.h"

/* Migration stores these by number, so only append to each group. */
typedef enum PMUSource {
    PMU_SRC_INSN,           /* retired instructions */
    PMU_SRC_EXTRA_CYCLE,    /* cycles beyond an instruction's first */
    PMU_SRC_COND_SKIPPED = QEMU_PMU_NOT_TAKEN,
    PMU_SRC_COND_TAKEN = QEMU_PMU_TAKEN,
    PMU_SRC_JUMP = QEMU_PMU_JUMP,
    PMU_SRC_JUMP_INDIRECT = QEMU_PMU_JUMP_INDIRECT,
    PMU_SRC_CALL = QEMU_PMU_CALL,
    PMU_SRC_CALL_INDIRECT = QEMU_PMU_CALL_INDIRECT,
    PMU_SRC_RETURN = QEMU_PMU_RETURN,
    PMU_SRC_FAR = QEMU_PMU_FAR,
    PMU_SRC_INTERRUPT,      /* interrupts taken */
    PMU_SRC_BYTES_READ,
    PMU_SRC_BYTES_WRITTEN,
    PMU_SRC_TLB_FLUSH,      /* flushes that the model is told of */
    PMU_EXACT_SOURCES,

    /* The model's events, in the order of qemu-pmu-plugin.h. */
    PMU_SRC_MODELLED = 32,
    PMU_SOURCES = PMU_SRC_MODELLED + QEMU_PMU_EVENTS
} PMUSource;

#define PMU_EVENT_INSNS     BIT_ULL(PMU_SRC_INSN)
#define PMU_EVENT_RUN_CYCLES (PMU_EVENT_INSNS | BIT(PMU_SRC_EXTRA_CYCLE))
#define PMU_EVENT_CYCLES    (PMU_EVENT_RUN_CYCLES | PMU_EVENT_STALLS)
#define PMU_EVENT_TAKEN     (BIT(PMU_SRC_COND_TAKEN) | BIT(PMU_SRC_JUMP) | \
                             BIT(PMU_SRC_JUMP_INDIRECT) | BIT(PMU_SRC_CALL) | \
                             BIT(PMU_SRC_CALL_INDIRECT) | \
                             BIT(PMU_SRC_RETURN) | BIT(PMU_SRC_FAR))
#define PMU_EVENT_BRANCHES  (PMU_EVENT_TAKEN | BIT(PMU_SRC_COND_SKIPPED))
#define PMU_EVENT_BYTES     (BIT(PMU_SRC_BYTES_READ) | \
                             BIT(PMU_SRC_BYTES_WRITTEN))

#define PMU_ALL_MODELLED    MAKE_64BIT_MASK(PMU_SRC_MODELLED, QEMU_PMU_EVENTS)
#define PMU_MODELLED(event) BIT_ULL(PMU_SRC_MODELLED + QEMU_PMU_##event)

#define PMU_EVENT_CONTENDED \
    (PMU_MODELLED(CONTENDED_LOAD) | PMU_MODELLED(CONTENDED_STORE))

/*
 * The accesses of one kind that a tier of the memory hierarchy served, and
 * those that got at least as far as that tier. A contended access reaches the
 * last-level cache, but no tier serves it.
 */
#define PMU_SERVED(kind, tier) BIT_ULL(PMU_SRC_MODELLED + \
    QEMU_PMU_ACCESS(QEMU_PMU_##kind, QEMU_PMU_##tier))
#define PMU_REACHED(kind, tier) \
    ((2 * PMU_SERVED(kind, MEMORY) - PMU_SERVED(kind, tier)) | \
     (QEMU_PMU_##tier == QEMU_PMU_MEMORY ? 0 : \
      QEMU_PMU_##kind == QEMU_PMU_LOAD ? PMU_MODELLED(CONTENDED_LOAD) : \
      QEMU_PMU_##kind == QEMU_PMU_STORE ? PMU_MODELLED(CONTENDED_STORE) : 0))

#define PMU_DATA_SERVED(tier) (PMU_SERVED(LOAD, tier) | PMU_SERVED(STORE, tier))
#define PMU_DATA_REACHED(tier) \
    (PMU_REACHED(LOAD, tier) | PMU_REACHED(STORE, tier))
#define PMU_ANY_REACHED(tier) \
    (PMU_REACHED(FETCH, tier) | PMU_DATA_REACHED(tier))

#define PMU_EVENT_ITLB_MISSES \
    (PMU_MODELLED(ITLB_REFILL) | PMU_MODELLED(ITLB_WALK))
#define PMU_EVENT_DTLB_MISSES \
    (PMU_MODELLED(DTLB_REFILL) | PMU_MODELLED(DTLB_WALK))
#define PMU_EVENT_BRANCH_MISSES (PMU_MODELLED(DIRECTION_MISS) | \
    PMU_MODELLED(TARGET_MISS) | PMU_MODELLED(RETURN_MISS))
#define PMU_EVENT_STALLS \
    (PMU_MODELLED(FRONTEND_STALL) | PMU_MODELLED(BACKEND_STALL))

/*
 * An event that is no plain sum of sources, such as a pipeline's empty slots,
 * is a list of weighted terms, which ends with an empty term. Weights may be
 * negative, but the total must never fall.
 */
typedef struct PMUTerm {
    uint64_t sources;
    int weight;
    /*
     * Count the cycles for which these modelled events stall, not the events.
     */
    bool of_stalls;
} PMUTerm;

/* Lets one macro stand for several terms of a sum. */
#define PMU_TERMS(...)      __VA_ARGS__
#define PMU_SUM(...)        ((const PMUTerm[]) { __VA_ARGS__, { } })
#define PMU_STALLS_FOR(events) PMU_SUM({ events, 1, true })
/* An event that can't happen in the modelled machine, so that 0 is exact. */
#define PMU_NEVER           ((const PMUTerm[]) { { } })

/* Terms for @n times the cycles in which an instruction waits for its data */
#define PMU_DATA_WAITS(n) \
    { PMU_MODELLED(BACKEND_STALL) | BIT(PMU_SRC_EXTRA_CYCLE), n }
/*
 * Terms for @n times the cycles in which it waits to be fetched: the front
 * end's stalls, less those that follow a mispredicted branch.
 */
#define PMU_FETCH_WAITS(n) \
    PMU_TERMS({ PMU_MODELLED(FRONTEND_STALL), n }, \
              { PMU_EVENT_BRANCH_MISSES, -(n), true })

/* The cycles that one modelled event of @source stalls, or 0 without timing. */
unsigned pmu_stall_cycles(PMUSource source);

/* Those of @sources that this machine has, given its model or lack of one. */
uint64_t pmu_available(uint64_t sources);

/*
 * Whether a count of @sources means something on this machine. A count of
 * stalls always does: without a model that adds stalls to the cycles, there
 * really are none.
 */
bool pmu_can_count(uint64_t sources);

/*
 * The guest has enabled its event @number, which is @sources. If that can't be
 * counted, tell the user why, once. @name is perf's, or NULL if unknown.
 */
void pmu_check_event(uint64_t number, const char *name, uint64_t sources);

#endif
