/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PowerNV In-Memory Collection: the SCOM registers of a core's engine, which
 * OPAL writes to initialize, start and stop core, thread and trace counting.
 */

#include "qemu/osdep.h"
#include "pnv_imc_internal.h"
#include "hw/ppc/pnv_chip.h"
#include "hw/ppc/pnv_xscom.h"
#include "trace.h"

#define HTM_MODE_RUN    PPC_BIT(4)

/* PDBAR's offset from the HTM mode SCOM, and trace's from the event mask */
#define PDBAR_OFFSET    0xb
#define TRACE_OFFSET    0x1

typedef struct Scom {
    MemoryRegion region;
    PnvImcCore *core;
    PnvImcScom index;
    uint32_t address;
} Scom;

static uint64_t scom_read(void *opaque, hwaddr addr, unsigned size)
{
    const Scom *scom = opaque;

    return scom->core->scom[scom->index];
}

static void scom_write(void *opaque, hwaddr addr, uint64_t value, unsigned size)
{
    const Scom *scom = opaque;
    PnvImcCollector *collector = &scom->core->collector;

    trace_pnv_imc_scom_write(scom->address, value);
    WITH_QEMU_LOCK_GUARD(&collector->lock) {
        scom->core->scom[scom->index] = value;
    }
    if (scom->index == IMC_SCOM_HTM_MODE) {
        pnv_imc_collector_set_running(collector, value & HTM_MODE_RUN);
    } else if (scom->index == IMC_SCOM_PDBAR) {
        pnv_imc_collector_set_base(collector, "PDBAR",
                                   value & IMC_ADDRESS_MASK);
    }
}

static const MemoryRegionOps scom_ops = {
    .read = scom_read,
    .write = scom_write,
    .valid.min_access_size = 8,
    .valid.max_access_size = 8,
    .impl.min_access_size = 8,
    .impl.max_access_size = 8,
    .endianness = DEVICE_BIG_ENDIAN,
};

static void find_scoms(const PnvCore *pc, uint32_t address[IMC_SCOMS])
{
    static const uint32_t p9_htm[] = { 0x12200, 0x12300, 0x12600, 0x12700 };
    static const uint32_t p10_htm[] = { 0x18680, 0x14680, 0x12680, 0x11680 };
    uint32_t id = pc->hwid;
    uint32_t htm, mask;

    if (object_dynamic_cast(OBJECT(pc->chip), TYPE_PNV9_CHIP)) {
        htm = PNV9_XSCOM_EQ_BASE(id) + p9_htm[id % 4];
        mask = PNV9_XSCOM_EC_BASE(id) + 0x10aa8;
    } else {
        htm = PNV10_XSCOM_EQ_BASE(id) + p10_htm[id % 4];
        mask = PNV10_XSCOM_EC_BASE(id) + 0x400;
    }
    address[IMC_SCOM_HTM_MODE] = htm;
    address[IMC_SCOM_PDBAR] = htm + PDBAR_OFFSET;
    address[IMC_SCOM_EVENT_MASK] = mask;
    address[IMC_SCOM_TRACE] = mask + TRACE_OFFSET;
}

void pnv_imc_core_map_scoms(PnvImcCore *core, Object *owner, PnvCore *pc)
{
    uint32_t address[IMC_SCOMS];

    find_scoms(pc, address);
    for (int i = 0; i < IMC_SCOMS; i++) {
        Scom *scom = g_new(Scom, 1);

        *scom = (Scom) { .core = core, .index = i, .address = address[i] };
        pnv_xscom_region_init(&scom->region, owner, &scom_ops, scom,
                              "xscom-imc", 1);
        /* These SCOMs overlap the register ranges of the core and its quad. */
        memory_region_add_subregion_overlap(&pc->chip->xscom,
                                            (hwaddr)address[i] << 3,
                                            &scom->region, 1);
    }
}

uint64_t pnv_imc_core_trace_control(PnvImcCore *core)
{
    QEMU_LOCK_GUARD(&core->collector.lock);
    return core->scom[IMC_SCOM_TRACE];
}

void pnv_imc_core_reset(PnvImcCore *core)
{
    memset(core->scom, 0, sizeof(core->scom));
    pnv_imc_collector_reset(&core->collector);
}

static const VMStateDescription vmstate_core = {
    .name = "pnv-imc-core",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT(collector, PnvImcCore, 1, vmstate_pnv_imc_collector,
                       PnvImcCollector),
        VMSTATE_UINT64_ARRAY(scom, PnvImcCore, IMC_SCOMS),
        VMSTATE_END_OF_LIST()
    },
};

PnvImcCore *pnv_imc_core_new(void)
{
    PnvImcCore *core = g_new0(PnvImcCore, 1);

    pnv_imc_collector_init(&core->collector, &pnv_imc_core_events);
    vmstate_register_any(NULL, &vmstate_core, core);
    return core;
}
