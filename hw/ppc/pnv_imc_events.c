/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PowerNV In-Memory Collection: the events, and their counters in memory.
 */

#include "qemu/osdep.h"
#include "pnv_imc_internal.h"
#include "target/ppc/pmu-engine.h"

#define LINES_READ (PMU_ANY_REACHED(MEMORY) | \
                    PMU_SERVED(CODE_PREFETCH, MEMORY) | \
                    PMU_SERVED(DATA_PREFETCH, MEMORY))

#define LEVELS_ALL          PMU_ALL_LEVELS
#define LEVELS_USER         BIT(PPC_LEVEL_USER)
#define LEVELS_KERNEL       BIT(PPC_LEVEL_KERNEL)
#define LEVELS_GUEST_USER   BIT(PPC_LEVEL_GUEST_USER)
#define LEVELS_GUEST_KERNEL BIT(PPC_LEVEL_GUEST_KERNEL)
#define LEVELS_BUSY(levels) (LEVELS_##levels | IMC_NEEDS_RUN_LATCH)

#define ROW(name, sources, levels, scale, unit, description) \
    { name, sources, LEVELS_##levels, scale, unit, description },

#define CORE_FAMILY(name, sources, scale, unit, description) \
    CORE_EVENT(name, sources, ALL, scale, unit, description) \
    CORE_EVENT(name "_USER", sources, USER, scale, unit, description) \
    CORE_EVENT(name "_KERNEL", sources, KERNEL, scale, unit, description)

static const PnvImcEvent core_names[] = {
#define CORE_EVENT ROW
#define NEST_EVENT(...)
#include "pnv_imc_events.c.inc"
#undef CORE_EVENT
#undef NEST_EVENT
};

static const PnvImcEvent nest_names[] = {
#define CORE_EVENT(...)
#define NEST_EVENT ROW
#include "pnv_imc_events.c.inc"
#undef CORE_EVENT
#undef NEST_EVENT
};

PnvImcEventList pnv_imc_core_events = {
    .prefix = "CPM_",
    .first_offset = 0x18,
    .name_count = ARRAY_SIZE(core_names),
    .names = core_names,
};

PnvImcEventList pnv_imc_nest_events = {
    .prefix = "PM_MCS01_",
    .first_offset = 0x118,
    .name_count = ARRAY_SIZE(nest_names),
    .names = nest_names,
};

/*
 * All IMC events count at once, so they must not turn a model on. Modelled
 * sources are used only with the timing model, which runs in any case.
 */
uint64_t pnv_imc_event_sources(const PnvImcEvent *event)
{
    return pmu_available(PMU_EVENT_STALLS) ? pmu_available(event->sources)
                                           : event->sources & ~PMU_ALL_MODELLED;
}

unsigned pnv_imc_slot(const PnvImcEventList *list, const PnvImcEvent *event)
{
    const PnvImcEvent *const *slot = list->events;

    while (*slot && ((*slot)->sources != event->sources ||
                     (*slot)->levels != event->levels)) {
        slot++;
    }
    return slot - list->events;
}

static void assign_slots(PnvImcEventList *list)
{
    for (unsigned i = 0; i < list->name_count; i++) {
        const PnvImcEvent *event = &list->names[i];
        unsigned slot = pnv_imc_slot(list, event);

        assert(slot < IMC_MAX_EVENTS);
        list->events[slot] = list->events[slot] ?: event;
        if (pnv_imc_event_sources(event)) {
            list->count = MAX(list->count, slot + 1);
        }
    }
}

void pnv_imc_events_init(void)
{
    assign_slots(&pnv_imc_core_events);
    assign_slots(&pnv_imc_nest_events);
}
