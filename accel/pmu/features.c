/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turn the engine's features on when they are needed, and off long after.
 */

#include "qemu/osdep.h"
#include "internal.h"
#include "trace.h"

/*
 * Drivers stop and start counters at every context switch, so a feature is
 * dropped only after this many instructions without a use.
 */
#define IDLE_SPELL (1 << 26)

bool pmu_totals_always;

uint32_t pmu_features_for(uint64_t sources)
{
    return CF_PMU_COUNT |
           (sources & PMU_EVENT_BRANCHES ? CF_PMU_BRANCH : 0) |
           (sources & PMU_EVENT_BYTES ? CF_PMU_MEMORY : 0) |
           (sources & PMU_PREDICTED ? CF_PMU_LOG | PMU_PREDICT : 0) |
           (sources & (PMU_ACCESSED | BIT(PMU_SRC_TLB_FLUSH)) ? CF_PMU_MODEL
                                                              : 0);
}

uint32_t pmu_branch_log_features(const PMUEngine *e)
{
    PMUBranchReader *reader;
    uint32_t features = 0;

    QLIST_FOREACH(reader, &e->readers, following) {
        features |= CF_PMU_LOG | pmu_features_for(reader->wants_verdicts ?
            pmu_available(PMU_EVENT_BRANCH_MISSES) : 0);
    }
    return features;
}

static uint64_t sources_always_on(void)
{
    return (pmu_totals_always ? PMU_EVENT_BRANCHES : 0) |
           (pmu_available(PMU_EVENT_STALLS) ? pmu_available(PMU_ALL_MODELLED)
                                            : 0);
}

uint32_t pmu_features_in_use(const PMUEngine *e)
{
    uint64_t sources = sources_always_on() | e->held_sources;
    uint32_t features = pmu_branch_log_features(e);
    PMUCounter *counter;

    QLIST_FOREACH(counter, &e->running, running) {
        sources |= counter->sources;
        if ((counter->sources & (PMU_EVENT_BRANCHES | PMU_ALL_MODELLED)) &&
            pmu_counter_alarm_near(counter)) {
            features |= CF_PMU_ALERT;
        }
    }
    return features | (sources ? pmu_features_for(sources) : 0);
}

void pmu_engine_need(PMUEngine *e, uint32_t features)
{
    e->spell_features |= features;
    if (features & ~e->features) {
        pmu_engine_mark_stale(e);
    }
}

void pmu_engine_hold(CPUState *cpu, uint64_t sources)
{
    PMUEngine *e = cpu->pmu.engine;

    e->held_sources = pmu_available(sources);
    if (e->held_sources) {
        pmu_engine_need(e, pmu_features_for(e->held_sources));
    }
}

void pmu_engine_age_features(CPUState *cpu)
{
    PMUEngine *e = cpu->pmu.engine;
    uint64_t now = pmu_tally(e, PMU_EVENT_INSNS, PMU_ALL_LEVELS);

    if (now - e->spell_start >= IDLE_SPELL) {
        uint32_t in_use = pmu_features_in_use(e);

        e->unused_features = e->features & ~(e->spell_features | in_use);
        e->spell_features = in_use;
        e->spell_start = now;
        e->stale = true;
    }
}

static bool has_to_step(const PMUEngine *e)
{
    PMUCounter *counter;

    QLIST_FOREACH(counter, &e->running, running) {
        if (pmu_counter_awaits_tag(counter) &&
            (counter->levels & BIT(e->target->level(e->cpu)))) {
            return true;
        }
    }
    return false;
}

bool pmu_update_features(PMUEngine *e)
{
    CPUState *cpu = e->cpu;
    uint32_t old = e->cflags;

    e->spell_features |= pmu_features_in_use(e);
    e->features = (e->features & ~e->unused_features) | e->spell_features;
    e->unused_features = 0;
    e->is_stepping = has_to_step(e);
    cpu->pmu.active = e->features;

    e->cflags = (e->features & CF_PMU_MASK) |
                (e->is_stepping ? CF_PMU_STEP : 0);
    if (e->cflags == old) {
        return false;
    }
    trace_pmu_cflags(cpu->cpu_index, old, e->cflags);
    cpu->tcg_cflags ^= old ^ e->cflags;
    if (cpu->cflags_next_tb != -1) {
        cpu->cflags_next_tb &= ~CF_PMU_MASK &
                               ~(e->is_stepping ? CF_COUNT_MASK : 0);
        cpu->cflags_next_tb |= e->cflags;
    }
    return true;
}
