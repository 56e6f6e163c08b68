/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a value of PERF_CTL counts.
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "internal.h"

#define FAMILY_ZEN 0x17

/* Makes a counter the upper half of its neighbour; it counts nothing itself. */
#define EVENT_MERGE 0xfff

typedef struct Event {
    uint16_t number;
    uint64_t sources;
    /* Zen gave some numbers a new meaning. */
    enum { ANY_FAMILY, SINCE_ZEN, BEFORE_ZEN } family;
    /* A unit mask bit that it needs. */
    uint8_t unit_mask;
} Event;

static const Event events[] = {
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
};

static bool is_zen(const CPUX86State *env)
{
    unsigned family = extract32(env->cpuid_version, 8, 4);

    return family + extract32(env->cpuid_version, 20, 8) >= FAMILY_ZEN;
}

static uint64_t event_sources(const CPUX86State *env, uint64_t control)
{
    unsigned number = FIELD_EX64(control, PERF_CTL, EVENT_HIGH) << 8 |
                      FIELD_EX64(control, PERF_CTL, EVENT_LOW);
    unsigned unit_mask = FIELD_EX64(control, PERF_CTL, UNIT_MASK);

    for (const Event *e = events; e < events + ARRAY_SIZE(events); e++) {
        if (e->number == number && !(e->unit_mask & ~unit_mask) &&
            e->family != (is_zen(env) ? BEFORE_ZEN : SINCE_ZEN)) {
            return e->sources;
        }
    }
    if (number != EVENT_MERGE) {
        qemu_log_mask(LOG_UNIMP, "PERF_CTL: event 0x%x with unit mask 0x%x "
                      "is not modelled, and counts 0\n", number, unit_mask);
    }
    return 0;
}

static unsigned levels_of(uint64_t control)
{
    bool guest_only = FIELD_EX64(control, PERF_CTL, GUEST_ONLY);
    bool host_only = FIELD_EX64(control, PERF_CTL, HOST_ONLY);
    unsigned host = (FIELD_EX64(control, PERF_CTL, OS) ? BIT(0) : 0) |
        (FIELD_EX64(control, PERF_CTL, USER) ? BIT(AMD_LEVEL_USER) : 0);
    unsigned guest = host << AMD_LEVEL_GUEST;

    return guest_only == host_only ? host | guest : guest_only ? guest : host;
}

/*
 * With a count mask, a counter counts the cycles that have at least that many
 * events, or when inverted those that have fewer. Here no cycle has two.
 */
static void apply_count_mask(AMDSelection *selection, uint64_t control)
{
    unsigned count_mask = FIELD_EX64(control, PERF_CTL, CNT_MASK);
    uint64_t reached = count_mask == 1 ? selection->included : 0;

    if (!count_mask) {
        return;
    }
    if (!FIELD_EX64(control, PERF_CTL, INV)) {
        selection->included = reached;
    } else {
        selection->included = PMU_EVENT_CYCLES & ~reached;
        /* A branch shares its instruction's cycle; an interrupt takes none. */
        selection->excluded = reached & PMU_EVENT_BRANCHES;
    }
}

AMDSelection amd_pmu_decode_control(const CPUX86State *env, uint64_t control)
{
    AMDSelection selection = { };

    if (!FIELD_EX64(control, PERF_CTL, EN)) {
        return selection;
    }
    if (FIELD_EX64(control, PERF_CTL, EDGE)) {
        qemu_log_mask(LOG_UNIMP, "PERF_CTL: edge detection is not modelled, "
                      "and counts 0\n");
        return selection;
    }
    selection.included = event_sources(env, control);
    if (selection.included) {
        selection.levels = levels_of(control);
        apply_count_mask(&selection, control);
    }
    return selection;
}
