/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PowerNV In-Memory Collection: the catalog, a device tree that tells
 * firmware and the kernel which PMUs and events exist.
 */

#include "qemu/osdep.h"
#include "pnv_imc_internal.h"
#include "hw/ppc/fdt.h"

#include <libfdt.h>

/* Trace has no counters. The offset is IBM's, and the driver ignores it. */
static const PnvImcEventList trace_events = {
    .prefix = "trace_",
    .first_offset = 0x10200000,
    .name_count = 1,
    .names = &(const PnvImcEvent) {
        .name = "cycles",
        .description = "The instruction address, at a fixed rate of cycles",
    },
};

enum { TYPE_THREAD = 1, TYPE_TRACE = 2, TYPE_CORE = 4, TYPE_NEST = 0x10 };

typedef struct Unit {
    const char *name;
    uint32_t type;
    uint32_t size;
    const PnvImcEventList *list;
} Unit;

/* Linux's driver relies on these names, and aligns each buffer to its size. */
static const Unit units[] = {
    { "mcs01", TYPE_NEST, 256 * KiB, &pnv_imc_nest_events },
    { "core", TYPE_CORE, 8 * KiB, &pnv_imc_core_events },
    { "thread", TYPE_THREAD, 8 * KiB, &pnv_imc_core_events },
    { "trace", TYPE_TRACE, IMC_TRACE_BUFFER_SIZE, &trace_events },
};

static void add_cell_sizes(void *fdt)
{
    _FDT(fdt_property_u32(fdt, "#address-cells", 1));
    _FDT(fdt_property_u32(fdt, "#size-cells", 1));
}

static void begin_counter_node(void *fdt, const char *name, uint32_t offset)
{
    g_autofree char *node = g_strdup_printf("%s@%x", name, offset);
    fdt32_t reg[] = { cpu_to_fdt32(offset), cpu_to_fdt32(sizeof(uint64_t)) };

    _FDT(fdt_begin_node(fdt, node));
    _FDT(fdt_property(fdt, "reg", reg, sizeof(reg)));
}

static void add_events(void *fdt, const Unit *unit, uint32_t phandle)
{
    g_autofree char *node = g_strdup_printf("%s-events", unit->name);

    _FDT(fdt_begin_node(fdt, node));
    _FDT(fdt_property_u32(fdt, "phandle", phandle));
    add_cell_sizes(fdt);
    for (unsigned i = 0; i < unit->list->name_count; i++) {
        const PnvImcEvent *event = &unit->list->names[i];
        g_autofree char *name = g_strdup_printf("event%u", i);

        if (event->sources && !pnv_imc_event_sources(event)) {
            continue;
        }
        begin_counter_node(fdt, name,
                           pnv_imc_slot(unit->list, event) * sizeof(uint64_t));
        _FDT(fdt_property_string(fdt, "event-name", event->name));
        _FDT(fdt_property_string(fdt, "desc", event->description));
        if (event->scale) {
            _FDT(fdt_property_string(fdt, "scale", event->scale));
            _FDT(fdt_property_string(fdt, "unit", event->unit));
        }
        _FDT(fdt_end_node(fdt));
    }
    _FDT(fdt_end_node(fdt));
}

static void add_unit(void *fdt, const Unit *unit, uint32_t events_phandle)
{
    begin_counter_node(fdt, unit->name, unit->list->first_offset);
    _FDT(fdt_property_string(fdt, "compatible", "ibm,imc-counters"));
    _FDT(fdt_property_u32(fdt, "type", unit->type));
    _FDT(fdt_property_u32(fdt, "size", unit->size));
    _FDT(fdt_property_string(fdt, "events-prefix", unit->list->prefix));
    _FDT(fdt_property_u32(fdt, "events", events_phandle));
    if (unit->type == TYPE_NEST) {
        _FDT(fdt_property_u32(fdt, "offset", IMC_NEST_OFFSET));
        _FDT(fdt_property_u32(fdt, "cb_offset", IMC_NEST_CONTROL_OFFSET));
    }
    _FDT(fdt_end_node(fdt));
}

GByteArray *pnv_imc_catalog_new(void)
{
    void *fdt = g_malloc0(IMC_CATALOG_MAX_SIZE);

    _FDT(fdt_create(fdt, IMC_CATALOG_MAX_SIZE));
    _FDT(fdt_finish_reservemap(fdt));
    _FDT(fdt_begin_node(fdt, ""));
    _FDT(fdt_property_string(fdt, "compatible", "ibm,opal-in-memory-counters"));
    add_cell_sizes(fdt);
    for (int i = 0; i < ARRAY_SIZE(units); i++) {
        add_events(fdt, &units[i], i + 1);
        add_unit(fdt, &units[i], i + 1);
    }
    _FDT(fdt_end_node(fdt));
    _FDT(fdt_finish(fdt));
    return g_byte_array_new_take(fdt, fdt_totalsize(fdt));
}
