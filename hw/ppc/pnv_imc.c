/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PowerNV In-Memory Collection (IMC) on POWER9 and POWER10. The hardware counts
 * events for each thread, core and chip, and adds them to totals in memory,
 * where the kernel reads them. It raises no interrupt. See docs/imc.md.
 *
 * IBM publishes no manual for it, so the model follows what skiboot and Linux
 * expect. This device attaches the IMC units to the machine's chips, cores and
 * threads, and is never removed. Each unit registers its own migration state.
 */

#include "qemu/osdep.h"
#include "qapi/visitor.h"
#include "system/reset.h"
#include "pnv_imc_internal.h"
#include "hw/ppc/pnv_chip.h"
#include "hw/ppc/pnv_imc.h"

#include <libfdt.h>

#define TYPE_PNV_IMC "pnv-imc"
OBJECT_DECLARE_SIMPLE_TYPE(PnvImc, PNV_IMC)

/* Each chip's RAM must hold its HOMER and the buffers that Linux allocates. */
#define MIN_CHIP_RAM (64 * MiB)

#define DEFAULT_INTERVAL 4000000

/*
 * OPAL asks for a trace record every 251 ticks, and Linux spends about 1000
 * instructions on each. This many cycles per tick keeps that cost below 1% of a
 * profile. The number is prime so that sampling doesn't lock onto a loop.
 */
#define DEFAULT_TRACE_TICK 509

struct PnvImc {
    DeviceState parent_obj;

    PnvMachineState *machine;
    GSList *nests;
    GSList *cores;
    GSList *threads;
};

static bool check_machine(PnvMachineState *pnv, Error **errp)
{
    if (!(cpu_env(first_cpu)->insns_flags2 & PPC2_ISA300)) {
        error_setg(errp, "IMC needs the powernv9 or powernv10 machine");
        return false;
    }
    for (int i = 0; i < pnv->num_chips; i++) {
        if (pnv->chips[i]->ram_size < MIN_CHIP_RAM) {
            error_setg(errp, "IMC needs RAM on every chip, and chip %d has "
                       "less than %d MiB", i, (int)(MIN_CHIP_RAM / MiB));
            error_append_hint(errp, "Try -m %uG.\n", pnv->num_chips);
            return false;
        }
    }
    return true;
}

static bool attach_to_chip(PnvImc *imc, PnvChip *chip, Error **errp)
{
    PnvImcNest *nest = pnv_imc_nest_new(OBJECT(imc), chip);
    PnvImcCore *core = NULL;

    imc->nests = g_slist_prepend(imc->nests, nest);
    for (int i = 0; i < chip->nr_cores; i++) {
        PnvCore *pc = chip->cores[i];

        /*
         * The halves of a big core share an engine: Linux starts it through
         * one half, for the threads of both.
         */
        if (!pc->big_core || i % 2 == 0) {
            core = pnv_imc_core_new();
            imc->cores = g_slist_prepend(imc->cores, core);
        }
        pnv_imc_core_map_scoms(core, OBJECT(imc), pc);

        for (int t = 0; t < CPU_CORE(pc)->nr_threads; t++) {
            PnvImcThread *thread = pnv_imc_thread_new(imc->machine,
                                                      pc->threads[t], core,
                                                      nest, errp);

            if (!thread) {
                return false;
            }
            imc->threads = g_slist_prepend(imc->threads, thread);
        }
    }
    return true;
}

static GByteArray *load_catalog(const char *path, Error **errp)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *tree = NULL;
    size_t size;

    if (!g_file_get_contents(path, &tree, &size, &error)) {
        error_setg(errp, "imc-catalog: %s", error->message);
        return NULL;
    }
    if (size > IMC_CATALOG_MAX_SIZE || fdt_check_full(tree, size)) {
        error_setg(errp, "imc-catalog: %s is not a flat device tree of at most "
                   "%d KiB", path, (int)(IMC_CATALOG_MAX_SIZE / KiB));
        return NULL;
    }
    return g_byte_array_new_take((uint8_t *)g_steal_pointer(&tree), size);
}

static void pnv_imc_realize(DeviceState *dev, Error **errp)
{
    PnvImc *imc = PNV_IMC(dev);
    PnvMachineState *pnv = imc->machine;
    g_autoptr(GByteArray) catalog = NULL;

    pnv_imc_events_init();
    catalog = pnv->imc_catalog ? load_catalog(pnv->imc_catalog, errp)
                               : pnv_imc_catalog_new();
    if (!catalog || !check_machine(pnv, errp) ||
        !pnv_imc_flash_add(pnv->pnor, OBJECT(imc), catalog,
                           POWERPC_CPU_GET_CLASS(first_cpu)->pvr, errp)) {
        return;
    }
    for (int i = 0; i < pnv->num_chips; i++) {
        if (!attach_to_chip(imc, pnv->chips[i], errp)) {
            return;
        }
    }
    /* The device is on no bus, so nothing else would reset it. */
    qemu_register_resettable(OBJECT(imc));
}

static void pnv_imc_reset_hold(Object *obj, ResetType type)
{
    PnvImc *imc = PNV_IMC(obj);

    for (GSList *thread = imc->threads; thread; thread = thread->next) {
        pnv_imc_thread_reset(thread->data);
    }
    for (GSList *core = imc->cores; core; core = core->next) {
        pnv_imc_core_reset(core->data);
    }
    for (GSList *nest = imc->nests; nest; nest = nest->next) {
        pnv_imc_nest_reset(nest->data);
    }
}

static void pnv_imc_class_init(ObjectClass *oc, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->desc = "PowerNV In-Memory Collection counters";
    dc->realize = pnv_imc_realize;
    /* The machine creates it, for imc=on. */
    dc->user_creatable = false;
    RESETTABLE_CLASS(oc)->phases.hold = pnv_imc_reset_hold;
}

static const TypeInfo pnv_imc_types[] = {
    {
        .name = TYPE_PNV_IMC,
        .parent = TYPE_DEVICE,
        .instance_size = sizeof(PnvImc),
        .class_init = pnv_imc_class_init,
    },
};

DEFINE_TYPES(pnv_imc_types)

void pnv_imc_create(PnvMachineState *pnv)
{
    DeviceState *dev;

    if (pnv->imc) {
        dev = qdev_new(TYPE_PNV_IMC);
        PNV_IMC(dev)->machine = pnv;
        object_property_add_child(OBJECT(pnv), TYPE_PNV_IMC, OBJECT(dev));
        qdev_realize_and_unref(dev, NULL, &error_fatal);
    }
}

static bool check_settable(const char *name, Error **errp)
{
    if (phase_check(PHASE_MACHINE_INITIALIZED)) {
        error_setg(errp, "%s can be set only at start-up", name);
        return false;
    }
    return true;
}

static bool get_imc(Object *obj, Error **errp)
{
    return PNV_MACHINE(obj)->imc;
}

static void set_imc(Object *obj, bool value, Error **errp)
{
    if (check_settable("imc", errp)) {
        PNV_MACHINE(obj)->imc = value;
    }
}

static char *get_catalog(Object *obj, Error **errp)
{
    return g_strdup(PNV_MACHINE(obj)->imc_catalog);
}

static void set_catalog(Object *obj, const char *path, Error **errp)
{
    if (check_settable("imc-catalog", errp)) {
        g_free(PNV_MACHINE(obj)->imc_catalog);
        PNV_MACHINE(obj)->imc_catalog = g_strdup(path);
    }
}

/* @opaque is the field's offset in the machine. */
static uint32_t *cycles_field(Object *obj, void *opaque)
{
    return (void *)PNV_MACHINE(obj) + (uintptr_t)opaque;
}

static void get_cycles(Object *obj, Visitor *v, const char *name, void *opaque,
                       Error **errp)
{
    visit_type_uint32(v, name, cycles_field(obj, opaque), errp);
}

static void set_cycles(Object *obj, Visitor *v, const char *name, void *opaque,
                       Error **errp)
{
    int64_t cycles;

    if (!check_settable(name, errp) ||
        !visit_type_int(v, name, &cycles, errp)) {
        return;
    }
    if (cycles < 1 || cycles > INT32_MAX) {
        error_setg(errp, "%s must be from 1 to %d cycles", name, INT32_MAX);
        return;
    }
    *cycles_field(obj, opaque) = cycles;
}

static void add_cycles_property(ObjectClass *oc, const char *name,
                                uintptr_t offset, uint32_t initial,
                                const char *description)
{
    object_property_set_default_uint(
        object_class_property_add(oc, name, "uint32", get_cycles, set_cycles,
                                  NULL, (void *)offset), initial);
    object_class_property_set_description(oc, name, description);
}

void pnv_imc_add_machine_properties(ObjectClass *oc)
{
    object_class_property_add_bool(oc, "imc", get_imc, set_imc);
    object_class_property_set_description(oc, "imc",
        "Add In-Memory Collection counters (POWER9 and later)");
    object_class_property_add_str(oc, "imc-catalog", get_catalog, set_catalog);
    object_class_property_set_description(oc, "imc-catalog",
        "A flat device tree to show firmware in place of the IMC catalog");
    add_cycles_property(oc, "imc-interval",
        offsetof(PnvMachineState, imc_interval), DEFAULT_INTERVAL,
        "Cycles that a thread runs between periodic IMC postings");
    add_cycles_property(oc, "imc-trace-tick",
        offsetof(PnvMachineState, imc_trace_tick), DEFAULT_TRACE_TICK,
        "Cycles in a tick of the clock that paces IMC trace records");
}
