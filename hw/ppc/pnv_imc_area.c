/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PowerNV In-Memory Collection: access to guest memory.
 *
 * The guest chooses the addresses, so anything but RAM is refused. The guest
 * may read a value while it is updated, so each is written with one aligned
 * store.
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "exec/address-spaces.h"
#include "pnv_imc_internal.h"

void pnv_imc_area_unmap(PnvImcArea *area)
{
    address_space_cache_destroy(&area->cache);
    area->size = 0;
}

void pnv_imc_area_map(PnvImcArea *area, const char *reg, hwaddr base,
                      hwaddr size)
{
    int64_t mapped;

    RCU_READ_LOCK_GUARD();
    pnv_imc_area_unmap(area);
    area->base = base;
    mapped = address_space_cache_init(&area->cache, &address_space_memory,
                                      base, size, true);
    if (memory_access_is_direct(area->cache.mrs.mr, true,
                                MEMTXATTRS_UNSPECIFIED)) {
        area->size = mapped;
    }
    if (area->size < size) {
        qemu_log_mask(LOG_GUEST_ERROR, "IMC: %s leads to 0x%" HWADDR_PRIx
                      ", which is not RAM\n", reg, base + area->size);
    }
}

void pnv_imc_area_map_events(PnvImcArea *area, const char *reg, hwaddr base,
                             const PnvImcEventList *list)
{
    pnv_imc_area_map(area, reg, base + list->first_offset,
                     list->count * sizeof(uint64_t));
}

static bool is_mapped(const PnvImcArea *area, hwaddr offset, unsigned count)
{
    return offset + count * sizeof(uint64_t) <= area->size;
}

uint64_t pnv_imc_area_load(PnvImcArea *area, hwaddr offset)
{
    return is_mapped(area, offset, 1) ? ldq_be_phys_cached(&area->cache, offset)
                                  : 0;
}

void pnv_imc_area_store(PnvImcArea *area, hwaddr offset,
                        const uint64_t *values, unsigned count)
{
    if (!is_mapped(area, offset, count)) {
        return;
    }
    for (unsigned i = 0; i < count; i++) {
        stq_be_phys_cached(&area->cache, offset + i * sizeof(uint64_t),
                           values[i]);
    }
    address_space_cache_invalidate(&area->cache, offset,
                                   count * sizeof(uint64_t));
}

void pnv_imc_area_add(PnvImcArea *area, const uint64_t *deltas, unsigned count)
{
    uint64_t sums[IMC_MAX_EVENTS];

    for (unsigned i = 0; i < count; i++) {
        sums[i] = pnv_imc_area_load(area, i * sizeof(uint64_t)) + deltas[i];
    }
    pnv_imc_area_store(area, 0, sums, count);
}

static int area_post_load(void *opaque, int version_id)
{
    PnvImcArea *area = opaque;

    if (area->size) {
        pnv_imc_area_map(area, "the saved state", area->base, area->size);
    }
    return 0;
}

const VMStateDescription vmstate_pnv_imc_area = {
    .name = "pnv-imc-area",
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = area_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(base, PnvImcArea),
        VMSTATE_UINT64(size, PnvImcArea),
        VMSTATE_END_OF_LIST()
    },
};
