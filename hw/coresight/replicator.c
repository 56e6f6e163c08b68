/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * CoreSight SoC-400 replicator (Arm DDI 0480): copies its input to two outputs.
 *
 * Each output has a register, IDFILTER, whose bit n drops the trace IDs from
 * 16n to 16n + 15.
 */

#include "qemu/osdep.h"
#include "hw/coresight/component.h"
#include "migration/vmstate.h"

#define OUTPUTS 2

OBJECT_DECLARE_SIMPLE_TYPE(CoreSightReplicator, CORESIGHT_REPLICATOR)

struct CoreSightReplicator {
    CoreSightComponent parent_obj;

    uint8_t id_filter[OUTPUTS];
};

static void replicator_receive(CoreSightComponent *c, unsigned port,
                               const CoreSightTransfer *transfer)
{
    CoreSightReplicator *s = CORESIGHT_REPLICATOR(c);

    for (unsigned i = 0; i < OUTPUTS; i++) {
        if (!(s->id_filter[i] & BIT(transfer->id / 16))) {
            coresight_send(c, i, transfer);
        }
    }
}

static int64_t replicator_read(CoreSightComponent *c, hwaddr offset)
{
    CoreSightReplicator *s = CORESIGHT_REPLICATOR(c);

    return offset / 4 < OUTPUTS ? s->id_filter[offset / 4] : -1;
}

static bool replicator_write(CoreSightComponent *c, hwaddr offset,
                             uint32_t value)
{
    if (offset / 4 >= OUTPUTS) {
        return false;
    }
    CORESIGHT_REPLICATOR(c)->id_filter[offset / 4] = value;
    return true;
}

static void replicator_reset(CoreSightComponent *c)
{
    CoreSightReplicator *s = CORESIGHT_REPLICATOR(c);

    memset(s->id_filter, 0, sizeof(s->id_filter));
}

static const VMStateDescription vmstate_replicator = {
    .name = TYPE_CORESIGHT_REPLICATOR,
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_CORESIGHT_COMPONENT(parent_obj, CoreSightReplicator),
        VMSTATE_UINT8_ARRAY(id_filter, CoreSightReplicator, OUTPUTS),
        VMSTATE_END_OF_LIST()
    }
};

static void replicator_class_init(ObjectClass *oc, void *data)
{
    CoreSightComponentClass *cc = CORESIGHT_COMPONENT_CLASS(oc);

    DEVICE_CLASS(oc)->desc = "CoreSight replicator";
    DEVICE_CLASS(oc)->vmsd = &vmstate_replicator;
    cc->peripheral_id = 0x000bb909;
    cc->devid = OUTPUTS;
    cc->devtype = 0x22;
    cc->has_software_lock = true;
    cc->read = replicator_read;
    cc->write = replicator_write;
    cc->reset = replicator_reset;
    cc->receive = replicator_receive;
}

static const TypeInfo replicator_types[] = {
    {
        .name = TYPE_CORESIGHT_REPLICATOR,
        .parent = TYPE_CORESIGHT_COMPONENT,
        .instance_size = sizeof(CoreSightReplicator),
        .class_init = replicator_class_init,
    },
};

DEFINE_TYPES(replicator_types)
