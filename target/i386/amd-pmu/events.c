/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a value of PERF_CTL counts.
 */

#include "qemu/osdep.h"
#include "internal.h"

#define FAMILY_ZEN 0x17

/* Makes a counter the upper half of its neighbour; it counts nothing itself. */
#define EVENT_MERGE 0xfff

/* For X86Event.family: Zen gave some numbers a new meaning. */
enum { ANY_FAMILY, SINCE_ZEN, BEFORE_ZEN };

#define FILLS_FROM(tier) \
    (PMU_DATA_SERVED(tier) | PMU_SERVED(DATA_PREFETCH, tier))

static const X86Event events[] = {
    { 0x076, PMU_EVENT_CYCLES },
    { 0x120, PMU_EVENT_CYCLES, SINCE_ZEN, 0x01 },   /* at the P0 frequency */
    { 0x0c0, PMU_EVENT_INSNS },
    { 0x0c1, PMU_EVENT_INSNS },                     /* ops: one each */
    { 0x0c2, PMU_EVENT_BRANCHES },
    { 0x0c4, PMU_EVENT_TAKEN },
    { 0x0c6, BIT(PMU_SRC_FAR) },
    { 0x0c8, BIT(PMU_SRC_RETURN) },
    { 0x0cc, BIT(PMU_SRC_JUMP_INDIRECT) | BIT(PMU_SRC_CALL_INDIRECT),
      SINCE_ZEN },
    { 0x0d1, BIT(PMU_SRC_COND_SKIPPED) | BIT(PMU_SRC_COND_TAKEN), SINCE_ZEN },
    { 0x1c9, PMU_EVENT_TAKEN & ~BIT(PMU_SRC_COND_TAKEN), SINCE_ZEN },
    { 0x02c, BIT(PMU_SRC_INTERRUPT), SINCE_ZEN },
    { 0x0cf, BIT(PMU_SRC_INTERRUPT), BEFORE_ZEN },
    { 0x078, BIT(PMU_SRC_TLB_FLUSH), SINCE_ZEN },
    /* A speculative lock, a microcoded op and a restart never happen here. */
    { 0x025, 0, SINCE_ZEN, 0x08 },
    { 0x1c2, 0, SINCE_ZEN },
    { 0x096, 0, SINCE_ZEN },
    /* Nor does a line come from another complex or node. */
    { 0x0e9, 0, BEFORE_ZEN, 0x10 },
    { 0x043, 0, SINCE_ZEN, 0x04 },
    { 0x043, 0, SINCE_ZEN, 0x10 },
    { 0x043, 0, SINCE_ZEN, 0x40 },
    { 0x044, 0, SINCE_ZEN, 0x04 },
    { 0x044, 0, SINCE_ZEN, 0x10 },
    { 0x044, 0, SINCE_ZEN, 0x40 },

    { 0x040, PMU_DATA_REACHED(L1) },
    { 0x080, PMU_REACHED(FETCH, L1) },
    { 0x081, PMU_REACHED(FETCH, L2) },
    { 0x082, PMU_SERVED(FETCH, L2) },
    { 0x083, PMU_REACHED(FETCH, LLC) },
    { 0x084, PMU_MODELLED(ITLB_REFILL) },
    { 0x085, PMU_MODELLED(ITLB_WALK), ANY_FAMILY, 0x01 },
    { 0x045, PMU_MODELLED(DTLB_REFILL), ANY_FAMILY, 0x01 },
    { 0x0c3, PMU_EVENT_BRANCH_MISSES },
    { 0x0c9, PMU_MODELLED(RETURN_MISS) },
    { 0x0ca, PMU_MODELLED(TARGET_MISS) },

    { 0x029, PMU_REACHED(LOAD, L1), SINCE_ZEN, 0x01 },
    { 0x029, PMU_REACHED(STORE, L1), SINCE_ZEN, 0x02 },
    { 0x043, PMU_DATA_SERVED(L2), SINCE_ZEN, 0x01 },
    { 0x043, PMU_DATA_SERVED(LLC) | PMU_EVENT_CONTENDED, SINCE_ZEN, 0x02 },
    { 0x043, PMU_DATA_SERVED(MEMORY), SINCE_ZEN, 0x08 },
    { 0x044, FILLS_FROM(L2), SINCE_ZEN, 0x01 },
    { 0x044, FILLS_FROM(LLC) | PMU_EVENT_CONTENDED, SINCE_ZEN, 0x02 },
    { 0x044, FILLS_FROM(MEMORY), SINCE_ZEN, 0x08 },
    { 0x045, PMU_MODELLED(DTLB_WALK), SINCE_ZEN, 0x10 },
    { 0x05a, PMU_SERVED(DATA_PREFETCH, L2), SINCE_ZEN, 0x01 },
    { 0x05a, PMU_SERVED(DATA_PREFETCH, LLC), SINCE_ZEN, 0x02 },
    { 0x05a, PMU_SERVED(DATA_PREFETCH, MEMORY), SINCE_ZEN, 0x08 },
    { 0x060, PMU_REACHED(DATA_PREFETCH, L2), SINCE_ZEN, 0x02 },
    { 0x060, PMU_REACHED(FETCH, L2), SINCE_ZEN, 0x10 },
    { 0x060, PMU_REACHED(STORE, L2), SINCE_ZEN, 0x40 },
    { 0x060, PMU_REACHED(LOAD, L2), SINCE_ZEN, 0x80 },
    { 0x064, PMU_REACHED(FETCH, LLC), SINCE_ZEN, 0x01 },
    { 0x064, PMU_SERVED(FETCH, L2), SINCE_ZEN, 0x02 },
    { 0x064, PMU_DATA_REACHED(LLC), SINCE_ZEN, 0x08 },
    { 0x064, PMU_SERVED(STORE, L2), SINCE_ZEN, 0x10 },
    { 0x064, PMU_SERVED(LOAD, L2), SINCE_ZEN, 0x40 },
    { 0x070, PMU_SERVED(DATA_PREFETCH, L2), SINCE_ZEN, 0x02 },
    { 0x071, PMU_SERVED(DATA_PREFETCH, LLC), SINCE_ZEN, 0x02 },
    { 0x072, PMU_SERVED(DATA_PREFETCH, MEMORY), SINCE_ZEN, 0x02 },
    { 0x087, PMU_MODELLED(BACKEND_STALL), SINCE_ZEN, 0x01 },
    { 0x087, PMU_MODELLED(FRONTEND_STALL), SINCE_ZEN, 0x02 },
    { 0x0a9, PMU_MODELLED(FRONTEND_STALL), SINCE_ZEN },
    { 0x18e, PMU_SERVED(FETCH, L1), SINCE_ZEN, 0x01 },
    { 0x18e, PMU_REACHED(FETCH, L2), SINCE_ZEN, 0x08 },

    { 0x041, PMU_DATA_REACHED(L2), BEFORE_ZEN },
    { 0x046, PMU_MODELLED(DTLB_WALK), BEFORE_ZEN, 0x01 },
    { 0x04b, PMU_REACHED(CODE_PREFETCH, L1), BEFORE_ZEN, 0x01 },
    { 0x067, PMU_REACHED(DATA_PREFETCH, L2), BEFORE_ZEN, 0x01 },
    { 0x067, PMU_REACHED(DATA_PREFETCH, L1), BEFORE_ZEN, 0x02 },
    { 0x07d, PMU_REACHED(FETCH, L2), BEFORE_ZEN, 0x01 },
    { 0x07d, PMU_DATA_REACHED(L2), BEFORE_ZEN, 0x02 },
    { 0x07e, PMU_REACHED(FETCH, LLC), BEFORE_ZEN, 0x01 },
    { 0x07e, PMU_DATA_REACHED(LLC), BEFORE_ZEN, 0x02 },
    { 0x07f, PMU_REACHED(STORE, L2), BEFORE_ZEN, 0x01 },
    { 0x0d0, PMU_MODELLED(FRONTEND_STALL), BEFORE_ZEN },
    { 0x0d1, PMU_MODELLED(BACKEND_STALL), BEFORE_ZEN },
    { 0x0e9, PMU_ANY_REACHED(MEMORY), BEFORE_ZEN, 0x20 },
};

/*
 * Each cycle has this many slots for ops, and perf's formulas account for all.
 * An instruction fills one, and leaves the rest waiting for the core.
 */
#define SLOTS 6
#define BACKEND_SLOTS \
    PMU_SUM(PMU_DATA_WAITS(SLOTS), { PMU_EVENT_INSNS, SLOTS - 1 })
#define DISPATCHED_OPS \
    PMU_SUM({ PMU_EVENT_INSNS, 1 }, { PMU_EVENT_BRANCH_MISSES, SLOTS, true })

#define RAW(number, unit_mask, count_mask) \
    ((uint64_t)(number) >> 8 << 32 | (count_mask) << 24 | (unit_mask) << 8 | \
     ((number) & 0xff))

/* Zen's events that are no plain sums, each with just these qualifiers */
static const struct {
    uint64_t raw;
    const PMUTerm *terms;
} pipeline_events[] = {
    /* All ops come from the decoder. */
    { RAW(0x0aa, 0x01, 0), DISPATCHED_OPS },
    { RAW(0x0aa, 0x03, 0), DISPATCHED_OPS },
    { RAW(0x0aa, 0x07, 0), DISPATCHED_OPS },
    { RAW(0x0aa, 0xff, 0), DISPATCHED_OPS },
    { RAW(0x1a0, 0x01, 0), PMU_SUM(PMU_FETCH_WAITS(SLOTS)) },
    { RAW(0x1a0, 0x01, SLOTS), PMU_SUM(PMU_FETCH_WAITS(1)) },
    { RAW(0x1a0, 0x1e, 0), BACKEND_SLOTS },
    { RAW(0x1a0, 0x60, 0), PMU_NEVER },     /* lost to another thread */
    /*
     * perf uses only the ratio of these two, so they can count slots as well.
     */
    { RAW(0x0d6, 0x02, 0), BACKEND_SLOTS },
    { RAW(0x0d6, 0xa2, 0), PMU_SUM(PMU_DATA_WAITS(SLOTS)) },
};

static bool is_zen(const CPUX86State *env)
{
    unsigned family = extract32(env->cpuid_version, 8, 4);

    return family + extract32(env->cpuid_version, 20, 8) >= FAMILY_ZEN;
}

/* The bits of a control that perf's raw events name. */
static uint64_t raw_event(uint64_t control)
{
    return control & (R_PERF_CTL_EVENT_LOW_MASK | R_PERF_CTL_EVENT_HIGH_MASK |
                      R_PERF_CTL_UNIT_MASK_MASK | R_PERF_CTL_EDGE_MASK |
                      R_PERF_CTL_INV_MASK | R_PERF_CTL_CNT_MASK_MASK);
}

/*
 * Edge detection is not modelled. Nor is a count mask on the model's events
 * other than stalls, since they belong to no particular cycle.
 */
static bool qualifiers_are_modelled(uint64_t control, uint64_t sources)
{
    return !FIELD_EX64(control, PERF_CTL, EDGE) &&
           !(FIELD_EX64(control, PERF_CTL, CNT_MASK) &&
             (sources & PMU_ALL_MODELLED & ~PMU_EVENT_STALLS));
}

/* Returns whether the count will be meaningful, even if it is always 0. */
static bool find_sources(const CPUX86State *env, uint64_t control,
                         uint64_t *sources)
{
    unsigned number = FIELD_EX64(control, PERF_CTL, EVENT_HIGH) << 8 |
                      FIELD_EX64(control, PERF_CTL, EVENT_LOW);
    unsigned unit_mask = FIELD_EX64(control, PERF_CTL, UNIT_MASK);
    uint64_t raw = raw_event(control);
    bool known;

    if (number == EVENT_MERGE) {
        return false;
    }
    known = x86_event_find(events, ARRAY_SIZE(events),
                           is_zen(env) ? SINCE_ZEN : BEFORE_ZEN, number,
                           unit_mask, sources);
    if (known && !*sources) {
        return true;
    }
    if (!qualifiers_are_modelled(control, *sources)) {
        *sources = 0;
    }
    pmu_check_event(raw, amd_pmu_event_name(raw, is_zen(env)), *sources);
    return pmu_can_count(*sources);
}

static unsigned levels_of(uint64_t control)
{
    bool guest_only = FIELD_EX64(control, PERF_CTL, GUEST_ONLY);
    bool host_only = FIELD_EX64(control, PERF_CTL, HOST_ONLY);
    unsigned host = (FIELD_EX64(control, PERF_CTL, OS) ? BIT(0) : 0) |
        (FIELD_EX64(control, PERF_CTL, USER) ? BIT(X86_LEVEL_USER) : 0);
    unsigned guest = host << X86_LEVEL_GUEST;

    return guest_only == host_only ? host | guest : guest_only ? guest : host;
}

X86Selection amd_pmu_decode_control(const CPUX86State *env, uint64_t control)
{
    X86Selection selection = { };
    uint64_t sources;

    if (!FIELD_EX64(control, PERF_CTL, EN)) {
        return selection;
    }
    for (int i = 0; is_zen(env) && i < ARRAY_SIZE(pipeline_events); i++) {
        if (pipeline_events[i].raw == raw_event(control)) {
            selection.terms = pipeline_events[i].terms;
            selection.levels = levels_of(control);
            return selection;
        }
    }
    if (find_sources(env, control, &sources)) {
        selection.included = pmu_available(sources);
        selection.levels = levels_of(control);
        x86_apply_count_mask(&selection,
                             FIELD_EX64(control, PERF_CTL, CNT_MASK),
                             FIELD_EX64(control, PERF_CTL, INV));
    }
    return selection;
}
