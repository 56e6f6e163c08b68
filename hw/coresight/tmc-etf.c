/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The Trace Memory Controller (Arm DDI 0461) as an Embedded Trace FIFO. Its
 * buffer is a memory of its own, which the driver reads through a register.
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "qemu/units.h"
#include "qapi/error.h"
#include "hw/qdev-properties.h"
#include "migration/vmstate.h"
#include "tmc.h"

#define CONFIGTYPE_ETF  2
#define MIN_SIZE        (4 * KiB)
#define MAX_SIZE        (64 * MiB)

OBJECT_DECLARE_SIMPLE_TYPE(CoreSightETF, CORESIGHT_ETF)

struct CoreSightETF {
    CoreSightTMC parent_obj;

    uint32_t size;
    uint8_t *memory;
};

static TMCPointer pointer_at(CoreSightETF *s, uint32_t offset)
{
    return (TMCPointer) {
        .address = offset, .offset = offset, .run = s->size - offset
    };
}

static uint64_t etf_size(CoreSightTMC *tmc)
{
    return CORESIGHT_ETF(tmc)->size;
}

static bool etf_rewind(CoreSightTMC *tmc, TMCPointer *p)
{
    *p = pointer_at(CORESIGHT_ETF(tmc), 0);
    return true;
}

static bool etf_access(CoreSightTMC *tmc, uint64_t address, void *data,
                       size_t size, bool is_write)
{
    CoreSightETF *s = CORESIGHT_ETF(tmc);

    /* The pointers may have come from a migration stream. */
    if (address > s->size || size > s->size - address) {
        return false;
    }
    if (is_write) {
        memcpy(s->memory + address, data, size);
    } else {
        memcpy(data, s->memory + address, size);
    }
    return true;
}

static int64_t etf_read(CoreSightComponent *c, hwaddr offset)
{
    return offset == A_TMC_RSZ ? CORESIGHT_ETF(c)->size / 4
                               : coresight_tmc_read(c, offset);
}

static bool etf_write(CoreSightComponent *c, hwaddr offset, uint32_t value)
{
    CoreSightETF *s = CORESIGHT_ETF(c);
    CoreSightTMC *tmc = CORESIGHT_TMC(c);

    if (offset != A_TMC_RRP) {
        return coresight_tmc_write(c, offset, value);
    }
    if (coresight_tmc_running(tmc)) {
        qemu_log_mask(LOG_GUEST_ERROR, "etf: RRP written while capturing\n");
    } else {
        tmc->read = pointer_at(s, QEMU_ALIGN_DOWN(value % s->size, 8));
    }
    return true;
}

static void etf_realize(DeviceState *dev, Error **errp)
{
    CoreSightETF *s = CORESIGHT_ETF(dev);

    if (!is_power_of_2(s->size) || s->size < MIN_SIZE || s->size > MAX_SIZE) {
        error_setg(errp, TYPE_CORESIGHT_ETF ".size must be a power of two "
                   "from 4K to 64M");
        return;
    }
    s->memory = g_malloc0(s->size);
}

OBJECT_DEFINE_SIMPLE_TYPE(CoreSightETF, etf, CORESIGHT_ETF, CORESIGHT_TMC)

static void etf_init(Object *obj)
{
}

static void etf_finalize(Object *obj)
{
    g_free(CORESIGHT_ETF(obj)->memory);
}

static const VMStateDescription vmstate_etf = {
    .name = TYPE_CORESIGHT_ETF,
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_CORESIGHT_TMC(parent_obj, CoreSightETF),
        VMSTATE_UINT32_EQUAL(size, CoreSightETF, "the ETF's size differs"),
        VMSTATE_VBUFFER_UINT32(memory, CoreSightETF, 0, NULL, size),
        VMSTATE_END_OF_LIST()
    }
};

static const Property etf_properties[] = {
    DEFINE_PROP_SIZE32("size", CoreSightETF, size, 1 * MiB),
};

static void etf_class_init(ObjectClass *oc, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(oc);
    CoreSightComponentClass *cc = CORESIGHT_COMPONENT_CLASS(oc);
    CoreSightTMCClass *tc = CORESIGHT_TMC_CLASS(oc);

    dc->desc = "CoreSight TMC, Embedded Trace FIFO";
    dc->realize = etf_realize;
    dc->vmsd = &vmstate_etf;
    device_class_set_props(dc, etf_properties);
    object_class_property_set_description(oc, "size",
        "Size of the trace memory, a power of two from 4K to 64M");
    cc->devid = CONFIGTYPE_ETF << R_TMC_DEVID_CONFIGTYPE_SHIFT |
                TMC_MEMWIDTH_64 << R_TMC_DEVID_MEMWIDTH_SHIFT;
    cc->devtype = 0x32;
    cc->read = etf_read;
    cc->write = etf_write;
    cc->reset = coresight_tmc_reset;
    tc->size = etf_size;
    tc->rewind = etf_rewind;
    tc->next_run = etf_rewind;
    tc->access = etf_access;
}
