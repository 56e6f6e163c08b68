/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the cells have counted, and how far that is from a counter's alarm.
 */

#include "qemu/osdep.h"
#include "internal.h"

/* More than the model counts for two full logs. */
#define MAX_BATCH_EVENTS (1 << 23)

uint64_t pmu_tally(const PMUEngine *e, uint64_t sources, unsigned levels)
{
    uint64_t sum = 0;

    FOR_EACH_BIT(level, levels) {
        FOR_EACH_BIT(source, sources & ~PMU_ALL_MODELLED) {
            sum += e->base[source][level] - *pmu_cell(e, source, level);
        }
        FOR_EACH_BIT(event, sources >> PMU_SRC_MODELLED) {
            sum += e->modelled.at[level][event];
        }
    }
    return sum;
}

uint64_t pmu_counter_remaining(const PMUCounter *counter)
{
    uint64_t elapsed = pmu_counter_known_value(counter) - counter->alarm_base;

    return counter->alarm_delay - MIN(elapsed, counter->alarm_delay);
}

bool pmu_counter_alarm_near(const PMUCounter *counter)
{
    uint64_t cells = ctpop64(counter->sources & ~PMU_ALL_MODELLED) *
                     ctpop8(counter->levels);
    uint64_t batch = counter->sources & PMU_ALL_MODELLED ? MAX_BATCH_EVENTS : 0;

    return counter->sources && counter->alarm_set &&
           pmu_counter_remaining(counter) <= cells * PMU_CELL_MAX + batch;
}
