/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Embedded Trace Macrocell, ETMv4.4 (Arm IHI 0064), which compresses one CPU's
 * flow of execution into packets. This file has its register page and its port
 * on the trace bus.
 *
 * The trace unit behind them is part of its CPU, and is reset and migrated with
 * it. As is usual from ETMv4.4 on, there is no software lock.
 */

#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "qapi/error.h"
#include "hw/coresight/component.h"
#include "hw/qdev-properties.h"
#include "migration/vmstate.h"
#include "target/arm/trace-unit.h"

#define MAX_TRACE_ID 0x6f

OBJECT_DECLARE_SIMPLE_TYPE(CoreSightETM, CORESIGHT_ETM)

struct CoreSightETM {
    CoreSightComponent parent_obj;

    ARMCPU *cpu;
    ETM4 *unit;
};

static void send_to_bus(void *opaque, const uint8_t *data, size_t size)
{
    CoreSightETM *s = opaque;
    CoreSightTransfer transfer = { data, size, etm4_trace_id(s->unit) };

    /* The remaining IDs are reserved for padding, triggers and the like. */
    if (transfer.id && transfer.id <= MAX_TRACE_ID) {
        BQL_LOCK_GUARD();
        coresight_send(CORESIGHT_COMPONENT(s), 0, &transfer);
    }
}

static const ETM4SinkOps trace_bus_ops = { .write = send_to_bus };

static int64_t etm_read(CoreSightComponent *c, hwaddr offset)
{
    uint32_t value;

    return etm4_read(CORESIGHT_ETM(c)->unit, offset, &value) ? value : -1LL;
}

static bool etm_write(CoreSightComponent *c, hwaddr offset, uint32_t value)
{
    return etm4_write(CORESIGHT_ETM(c)->unit, offset, value);
}

static void etm_realize(DeviceState *dev, Error **errp)
{
    CoreSightETM *s = CORESIGHT_ETM(dev);

    s->unit = s->cpu ? arm_trace_unit(s->cpu) : NULL;
    if (!s->unit || s->unit->sink) {
        error_setg(errp, "'cpu' must be a CPU with an unconnected ETMv4");
        return;
    }
    s->unit->sink = &trace_bus_ops;
    s->unit->sink_opaque = s;
}

static const VMStateDescription vmstate_etm = {
    .name = TYPE_CORESIGHT_ETM,
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_CORESIGHT_COMPONENT(parent_obj, CoreSightETM),
        VMSTATE_END_OF_LIST()
    }
};

static const Property etm_properties[] = {
    DEFINE_PROP_LINK("cpu", CoreSightETM, cpu, TYPE_ARM_CPU, ARMCPU *),
};

static void etm_class_init(ObjectClass *oc, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(oc);
    CoreSightComponentClass *cc = CORESIGHT_COMPONENT_CLASS(oc);

    dc->desc = "CoreSight Embedded Trace Macrocell, version 4";
    dc->realize = etm_realize;
    dc->vmsd = &vmstate_etm;
    device_class_set_props(dc, etm_properties);
    object_class_property_set_description(oc, "cpu", "The CPU that is traced");
    cc->peripheral_id = 0x000bb95d;
    cc->devarch = 0x47744a13;
    cc->devtype = 0x13;
    cc->read = etm_read;
    cc->write = etm_write;
}

static const TypeInfo etm_types[] = {
    {
        .name = TYPE_CORESIGHT_ETM,
        .parent = TYPE_CORESIGHT_COMPONENT,
        .instance_size = sizeof(CoreSightETM),
        .class_init = etm_class_init,
    },
};

DEFINE_TYPES(etm_types)
