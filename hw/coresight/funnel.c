/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * CoreSight SoC-400 funnel (Arm DDI 0480): merges the trace of several inputs
 * onto one bus. Its control register has an enable bit for each input.
 *
 * Transfers never wait for each other here, so hold time and priorities have
 * no effect.
 */

#include "qemu/osdep.h"
#include "hw/coresight/component.h"
#include "migration/vmstate.h"

REG32(CTRL, 0x000)
    FIELD(CTRL, ENABLE, 0, CORESIGHT_FUNNEL_INPUTS)
    FIELD(CTRL, HOLD_TIME, 8, 4)
REG32(PRIORITY, 0x004)

OBJECT_DECLARE_SIMPLE_TYPE(CoreSightFunnel, CORESIGHT_FUNNEL)

struct CoreSightFunnel {
    CoreSightComponent parent_obj;

    uint32_t ctrl;
    uint32_t priority;
};

static void funnel_receive(CoreSightComponent *c, unsigned port,
                           const CoreSightTransfer *transfer)
{
    if (CORESIGHT_FUNNEL(c)->ctrl & BIT(port)) {
        coresight_send(c, 0, transfer);
    }
}

static int64_t funnel_read(CoreSightComponent *c, hwaddr offset)
{
    CoreSightFunnel *s = CORESIGHT_FUNNEL(c);

    if (offset > A_PRIORITY) {
        return -1;
    }
    return offset == A_CTRL ? s->ctrl : s->priority;
}

static bool funnel_write(CoreSightComponent *c, hwaddr offset, uint32_t value)
{
    CoreSightFunnel *s = CORESIGHT_FUNNEL(c);

    switch (offset) {
    case A_CTRL:
        s->ctrl = value & (R_CTRL_ENABLE_MASK | R_CTRL_HOLD_TIME_MASK);
        return true;
    case A_PRIORITY:
        s->priority = extract32(value, 0, 3 * CORESIGHT_FUNNEL_INPUTS);
        return true;
    default:
        return false;
    }
}

static void funnel_reset(CoreSightComponent *c)
{
    CoreSightFunnel *s = CORESIGHT_FUNNEL(c);

    s->ctrl = FIELD_DP32(0, CTRL, HOLD_TIME, 3);
    s->priority = 0;
}

static const VMStateDescription vmstate_funnel = {
    .name = TYPE_CORESIGHT_FUNNEL,
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_CORESIGHT_COMPONENT(parent_obj, CoreSightFunnel),
        VMSTATE_UINT32(ctrl, CoreSightFunnel),
        VMSTATE_UINT32(priority, CoreSightFunnel),
        VMSTATE_END_OF_LIST()
    }
};

static void funnel_class_init(ObjectClass *oc, void *data)
{
    CoreSightComponentClass *cc = CORESIGHT_COMPONENT_CLASS(oc);

    DEVICE_CLASS(oc)->desc = "CoreSight funnel";
    DEVICE_CLASS(oc)->vmsd = &vmstate_funnel;
    cc->peripheral_id = 0x000bb908;
    cc->devid = 0x30 | CORESIGHT_FUNNEL_INPUTS;
    cc->devtype = 0x12;
    cc->has_software_lock = true;
    cc->read = funnel_read;
    cc->write = funnel_write;
    cc->reset = funnel_reset;
    cc->receive = funnel_receive;
}

static const TypeInfo funnel_types[] = {
    {
        .name = TYPE_CORESIGHT_FUNNEL,
        .parent = TYPE_CORESIGHT_COMPONENT,
        .instance_size = sizeof(CoreSightFunnel),
        .class_init = funnel_class_init,
    },
};

DEFINE_TYPES(funnel_types)
