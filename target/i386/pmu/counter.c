/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The programmable counter that x86 vendors have in common: 48 bits wide, with
 * an event that a number, a unit mask and a count mask select.
 */

#include "qemu/osdep.h"
#include "vendor.h"

#define COUNTER_RANGE BIT_ULL(48)

bool x86_event_find(const X86Event *table, size_t rows, unsigned family,
                    unsigned number, unsigned unit_mask, uint64_t *sources)
{
    bool found = false;

    *sources = 0;
    for (const X86Event *e = table; e < table + rows; e++) {
        if (e->number == number && !(e->unit_mask & ~unit_mask) &&
            (!e->family || e->family == family)) {
            *sources |= e->sources;
            found = true;
        }
    }
    return found;
}

/* No cycle has two of an exact event, so only a count mask of 1 is reached. */
void x86_apply_count_mask(X86Selection *selection, unsigned count_mask,
                          bool invert)
{
    uint64_t reached = count_mask == 1 ? selection->included : 0;

    if (!count_mask) {
        return;
    }
    if (!invert) {
        selection->included = reached;
    } else {
        selection->included = PMU_EVENT_CYCLES & ~reached;
        /* A branch shares its instruction's cycle; an interrupt takes none. */
        selection->excluded = reached & PMU_EVENT_BRANCHES;
    }
}

void x86_counter_select(X86Counter *counter, const X86Selection *selection,
                        bool enabled)
{
    unsigned levels = enabled ? selection->levels : 0;

    pmu_counter_select_sum(&counter->included, selection->included,
                           selection->terms, levels);
    pmu_counter_select(&counter->excluded, selection->excluded, levels);
}

/* This reaches COUNTER_RANGE just as the counter overflows. */
static uint64_t unwrapped_value(const X86Counter *counter)
{
    return pmu_counter_read(&counter->included) -
           pmu_counter_read(&counter->excluded);
}

uint64_t x86_counter_read(const X86Counter *counter)
{
    return unwrapped_value(counter) % COUNTER_RANGE;
}

void x86_counter_write(X86Counter *counter, uint64_t value)
{
    value %= COUNTER_RANGE;
    pmu_counter_write(&counter->excluded, 0);
    pmu_counter_write(&counter->included, value);
    pmu_counter_set_alarm(&counter->included, COUNTER_RANGE - value);
}

/* The alarm sees only the included events, so excluded ones make it early. */
bool x86_counter_rearm(X86Counter *counter)
{
    uint64_t value = unwrapped_value(counter);

    x86_counter_write(counter, value);
    return value >= COUNTER_RANGE;
}
