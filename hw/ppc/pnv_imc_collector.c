/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PowerNV In-Memory Collection: sums over the threads of a core or a chip.
 */

#include "qemu/osdep.h"
#include "pnv_imc_internal.h"

void pnv_imc_collector_init(PnvImcCollector *collector,
                            const PnvImcEventList *list)
{
    collector->list = list;
    collector->cpus = g_ptr_array_new();
    qemu_mutex_init(&collector->lock);
}

void pnv_imc_collector_reset(PnvImcCollector *collector)
{
    QEMU_LOCK_GUARD(&collector->lock);
    qatomic_set(&collector->running, false);
    collector->base = IMC_NOWHERE;
    pnv_imc_area_unmap(&collector->area);
}

/*
 * Each thread must apply a change itself, which it does on entering the
 * execution loop. cpu_exit() forces that without waking a sleeping thread.
 */
static void announce_change(PnvImcCollector *collector)
{
    qatomic_inc(&collector->changes);
    for (unsigned i = 0; i < collector->cpus->len; i++) {
        cpu_exit(g_ptr_array_index(collector->cpus, i));
    }
}

void pnv_imc_collector_set_running(PnvImcCollector *collector, bool running)
{
    if (qatomic_xchg(&collector->running, running) != running) {
        announce_change(collector);
    }
}

void pnv_imc_collector_set_base(PnvImcCollector *collector, const char *reg,
                                hwaddr base)
{
    QEMU_LOCK_GUARD(&collector->lock);
    collector->base = base;
    pnv_imc_area_map_events(&collector->area, reg, base, collector->list);
    announce_change(collector);
}

hwaddr pnv_imc_collector_base(PnvImcCollector *collector)
{
    QEMU_LOCK_GUARD(&collector->lock);
    return collector->base;
}

void pnv_imc_collector_add(PnvImcCollector *collector, const uint64_t *deltas)
{
    QEMU_LOCK_GUARD(&collector->lock);
    pnv_imc_area_add(&collector->area, deltas, collector->list->count);
}

void pnv_imc_collector_clear(PnvImcCollector *collector)
{
    static const uint64_t zeros[IMC_MAX_EVENTS];

    QEMU_LOCK_GUARD(&collector->lock);
    pnv_imc_area_store(&collector->area, 0, zeros, collector->list->count);
}

const VMStateDescription vmstate_pnv_imc_collector = {
    .name = "pnv-imc-collector",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_BOOL(running, PnvImcCollector),
        VMSTATE_UINT32(changes, PnvImcCollector),
        VMSTATE_UINT64(base, PnvImcCollector),
        VMSTATE_STRUCT(area, PnvImcCollector, 1, vmstate_pnv_imc_area,
                       PnvImcArea),
        VMSTATE_END_OF_LIST()
    },
};
