/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Migration of counters and totals. Both are stored as plain values, without
 * the cells' countdowns, so the order in which they are loaded doesn't matter.
 */

#include "qemu/osdep.h"
#include "migration/qemu-file-types.h"
#include "internal.h"

static int put_counter(QEMUFile *f, void *pv, size_t size,
                       const VMStateField *field, JSONWriter *vmdesc)
{
    const PMUCounter *counter = pv;

    qemu_put_be64(f, pmu_counter_read(counter));
    qemu_put_byte(f, counter->alarm_set);
    qemu_put_be64(f, pmu_counter_remaining(counter));
    return 0;
}

static int get_counter(QEMUFile *f, void *pv, size_t size,
                       const VMStateField *field)
{
    PMUCounter *counter = pv;

    /*
     * Stop the counter. Its owner's post_load starts it, which arms the alarm.
     */
    pmu_counter_select(counter, 0, 0);
    counter->alarm_base = qemu_get_be64(f);
    pmu_counter_write(counter, counter->alarm_base);
    counter->alarm_set = qemu_get_byte(f) && counter->alarm_fn;
    counter->alarm_delay = qemu_get_be64(f);
    return 0;
}

const VMStateInfo vmstate_info_pmu_counter = {
    .name = "pmu-counter",
    .get = get_counter,
    .put = put_counter,
};

static uint64_t tally(const PMUEngine *e, PMUSource source, unsigned level)
{
    return pmu_tally(e, pmu_available(BIT_ULL(source)), BIT(level));
}

/* The number of sources comes first, so that later releases can add some. */
static int put_totals(QEMUFile *f, void *pv, size_t size,
                      const VMStateField *field, JSONWriter *vmdesc)
{
    const PMUEngine *e = container_of(pv, PMUEngine, carried);

    qemu_put_byte(f, PMU_SOURCES);
    for (int source = 0; source < PMU_SOURCES; source++) {
        for (int level = 0; level < PMU_LEVELS; level++) {
            qemu_put_be64(f, e->carried[source][level] +
                             tally(e, source, level));
        }
    }
    return 0;
}

static int get_totals(QEMUFile *f, void *pv, size_t size,
                      const VMStateField *field)
{
    PMUEngine *e = container_of(pv, PMUEngine, carried);
    int stored = qemu_get_byte(f);

    if (stored > PMU_SOURCES) {
        return -EINVAL;
    }
    for (int source = 0; source < PMU_SOURCES; source++) {
        for (int level = 0; level < PMU_LEVELS; level++) {
            uint64_t total = source < stored ? qemu_get_be64(f) : 0;

            e->carried[source][level] = total - tally(e, source, level);
        }
    }
    return 0;
}

const VMStateInfo vmstate_info_pmu_totals = {
    .name = "pmu-totals",
    .get = get_totals,
    .put = put_totals,
};
