/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Counters: views of the engine's tallies, each with an alarm.
 */

#include "qemu/osdep.h"
#include "internal.h"

void pmu_counter_init(PMUCounter *counter, CPUState *cpu,
                      PMUAlarmFn *alarm_fn, void *opaque)
{
    *counter = (PMUCounter) {
        .engine = cpu->pmu.engine,
        .alarm_fn = alarm_fn,
        .opaque = opaque,
    };
}

uint64_t pmu_counter_read(const PMUCounter *counter)
{
    if (counter->sources & PMU_ALL_MODELLED) {
        pmu_engine_catch_up(counter->engine->cpu);
    }
    return pmu_counter_known_value(counter);
}

static void set_value(PMUCounter *counter, uint64_t value)
{
    counter->offset += value - pmu_counter_read(counter);
}

void pmu_counter_write(PMUCounter *counter, uint64_t value)
{
    set_value(counter, value);
    pmu_counter_cancel_alarm(counter);
}

static void reshare_if_alarm_near(PMUCounter *counter)
{
    if (counter->alarm_set && (counter->sources & PMU_ACCESSED)) {
        counter->engine->deferrable = 0;
    }
    if (pmu_counter_alarm_near(counter)) {
        pmu_engine_mark_stale(counter->engine);
    }
}

/*
 * Without timing, leave out terms of stalls: they would start the model for
 * nothing.
 */
static uint64_t sources_of_terms(const PMUTerm *term)
{
    uint64_t sources = 0;

    for (; term->sources; term++) {
        if (!term->of_stalls || pmu_available(PMU_EVENT_STALLS)) {
            sources |= term->sources;
        }
    }
    return sources;
}

void pmu_counter_select_sum(PMUCounter *counter, uint64_t sources,
                            const PMUTerm *terms, unsigned levels)
{
    PMUEngine *e = counter->engine;
    bool was_running = pmu_counter_running(counter);
    uint64_t value;

    sources = pmu_available(terms ? sources_of_terms(terms) : sources);
    if (!sources || !levels) {
        sources = levels = 0;
        terms = NULL;
    }
    if (sources == counter->sources && terms == counter->terms &&
        levels == counter->levels) {
        return;
    }

    value = pmu_counter_read(counter);
    if (was_running) {
        QLIST_REMOVE(counter, running);
    }
    counter->sources = sources;
    counter->terms = terms;
    counter->levels = levels;
    set_value(counter, value);
    if (pmu_counter_running(counter)) {
        QLIST_INSERT_HEAD(&e->running, counter, running);
        pmu_engine_need(e, pmu_features_for(sources));
        reshare_if_alarm_near(counter);
    }
    if (e->journal && counter->of_core_pmu &&
        pmu_counter_running(counter) != was_running) {
        pmu_journal_ops->core_counter_toggled(e->journal, !was_running);
    }
}

void pmu_counter_select(PMUCounter *counter, uint64_t sources, unsigned levels)
{
    pmu_counter_select_sum(counter, sources, NULL, levels);
}

void pmu_counter_set_alarm(PMUCounter *counter, uint64_t events)
{
    counter->alarm_set = true;
    counter->alarm_base = pmu_counter_read(counter);
    counter->alarm_delay = MAX(events, 1);
    reshare_if_alarm_near(counter);
}

void pmu_counter_set_wrap_alarm(PMUCounter *counter, unsigned bits)
{
    uint64_t before = ~pmu_counter_read(counter) & MAKE_64BIT_MASK(0, bits);

    /*
     * 2^64 doesn't fit. One event less makes no difference that a guest can
     * reach.
     */
    pmu_counter_set_alarm(counter, before == UINT64_MAX ? before : before + 1);
}

void pmu_counter_cancel_alarm(PMUCounter *counter)
{
    counter->alarm_set = false;
}
