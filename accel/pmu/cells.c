/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the cells have counted, and how far that is from a counter's alarm.
 */

#include "qemu/osdep.h"
#include "internal.h"

/* More than the model counts for two full logs. */
#define MAX_BATCH_EVENTS (1 << 23)

static uint64_t modelled(const PMUEngine *e, PMUModelLog log, uint64_t sources,
                         unsigned levels)
{
    uint64_t sum = 0;

    FOR_EACH_BIT(event, sources >> PMU_SRC_MODELLED) {
        FOR_EACH_BIT(level, levels) {
            sum += e->modelled[log].at[level][event];
        }
    }
    return sum;
}

static uint64_t early_tally(const PMUEngine *e, uint64_t sources,
                            unsigned levels)
{
    uint64_t sum = modelled(e, PMU_BRANCH_LOG, sources, levels);

    FOR_EACH_BIT(source, sources & ~PMU_ALL_MODELLED) {
        FOR_EACH_BIT(level, levels) {
            sum += e->base[source][level] - *pmu_cell(e, source, level);
        }
    }
    return sum;
}

uint64_t pmu_tally(const PMUEngine *e, uint64_t sources, unsigned levels)
{
    if (sources & PMU_ACCESSED) {
        pmu_queue_finish();
    }
    return early_tally(e, sources, levels) +
           modelled(e, PMU_ACCESS_LOG, sources, levels);
}

uint64_t pmu_counter_early_part(const PMUCounter *counter)
{
    return counter->offset +
           early_tally(counter->engine, counter->sources, counter->levels);
}

uint64_t pmu_counter_late_part(const PMUCounter *counter)
{
    return modelled(counter->engine, PMU_ACCESS_LOG, counter->sources,
                    counter->levels);
}

/* A repeatable machine asks at each exception, so this avoids pmu_tally(). */
uint64_t pmu_engine_run_cycles(CPUState *cpu)
{
    const PMUEngine *e = cpu->pmu.engine;
    uint64_t sum = 0;

    for (int level = 0; level < PMU_LEVELS; level++) {
        sum += e->base[PMU_SRC_INSN][level] - cpu->neg.pmu.insns[level];
        sum += e->base[PMU_SRC_EXTRA_CYCLE][level] -
               cpu->pmu.left[PMU_SRC_EXTRA_CYCLE][level];
    }
    return sum;
}

static int64_t weight_of(const PMUTerm *term, PMUSource source)
{
    return term->weight * (term->of_stalls ? (int)pmu_stall_cycles(source) : 1);
}

static uint64_t weighted_tally(const PMUCounter *counter)
{
    uint64_t sum = 0;

    for (const PMUTerm *term = counter->terms; term->sources; term++) {
        FOR_EACH_BIT(source, term->sources & counter->sources) {
            sum += weight_of(term, source) *
                   pmu_tally(counter->engine, BIT_ULL(source), counter->levels);
        }
    }
    return sum;
}

uint64_t pmu_counter_known_value(const PMUCounter *counter)
{
    return counter->offset + (counter->terms ? weighted_tally(counter) :
           pmu_tally(counter->engine, counter->sources, counter->levels));
}

/*
 * Returns the most that one event of the counter's sources adds to its value.
 */
static int64_t greatest_weight(const PMUCounter *counter)
{
    int64_t sum = 0;

    for (const PMUTerm *term = counter->terms; term->sources; term++) {
        int64_t greatest = 0;

        FOR_EACH_BIT(source, term->sources & counter->sources) {
            greatest = MAX(greatest, weight_of(term, source));
        }
        sum += greatest;
    }
    return MAX(sum, 1);
}

uint64_t pmu_most_per_record(uint64_t sources)
{
    static const uint64_t once_each[] = {
        PMU_ANY_REACHED(L1),
        PMU_REACHED(CODE_PREFETCH, L1) | PMU_REACHED(DATA_PREFETCH, L1),
        PMU_EVENT_ITLB_MISSES | PMU_EVENT_DTLB_MISSES,
        PMU_EVENT_BRANCH_MISSES,
    };
    uint64_t most = sources & PMU_EVENT_STALLS ? pmu_model.max_stall : 0;

    for (int i = 0; i < ARRAY_SIZE(once_each); i++) {
        most += !!(sources & once_each[i]);
    }
    return pmu_model.counts_once ? MAX(most, 1) : UINT32_MAX;
}

uint64_t pmu_counter_remaining(const PMUCounter *counter)
{
    uint64_t elapsed = pmu_counter_known_value(counter) - counter->alarm_base;

    return counter->alarm_delay - MIN(elapsed, counter->alarm_delay);
}

uint64_t pmu_counter_room(const PMUCounter *counter)
{
    uint64_t room = pmu_counter_remaining(counter);

    if (counter->terms && room) {
        room = (room - 1) / greatest_weight(counter) + 1;
    }
    if (counter->tags) {
        /*
         * Stop early by the most that one instruction can add: itself, and the
         * stalls of a fetch and a load.
         */
        uint64_t lead = 1 + (counter->sources & PMU_EVENT_STALLS
                             ? 2 * pmu_most_per_record(counter->sources) : 0);

        room -= MIN(room, lead);
    }
    return room;
}

bool pmu_room_is_near(const PMUCounter *counter, uint64_t room)
{
    uint64_t cells = ctpop64(counter->sources & ~PMU_ALL_MODELLED) *
                     ctpop8(counter->levels);
    uint64_t batch = counter->sources & PMU_ALL_MODELLED ? MAX_BATCH_EVENTS : 0;

    return room <= cells * PMU_CELL_MAX + batch;
}

bool pmu_counter_alarm_near(const PMUCounter *counter)
{
    return counter->sources && counter->alarm_set &&
           pmu_room_is_near(counter, pmu_counter_room(counter));
}

uint64_t pmu_counter_deferrable(const PMUCounter *counter)
{
    uint64_t room = pmu_counter_room(counter);

    /* Any other source would use up the room unseen. */
    if ((counter->sources & (PMU_PREDICTED | ~PMU_ACCESSED)) ||
        room <= MAX_BATCH_EVENTS) {
        return 0;
    }
    return (room - MAX_BATCH_EVENTS) / pmu_most_per_record(counter->sources);
}
