/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What all CoreSight components share: the management registers of the
 * CoreSight Architecture Specification (Arm IHI 0029), and the trace bus.
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "accel/pmu/branch-log.h"
#include "hw/core/cpu.h"
#include "hw/coresight/component.h"
#include "migration/vmstate.h"
#include "trace.h"

REG32(ITCTRL, 0xf00)
REG32(DEVAFF0, 0xfa8)
REG32(DEVAFF1, 0xfac)
REG32(LAR, 0xfb0)
REG32(LSR, 0xfb4)
    FIELD(LSR, IMPLEMENTED, 0, 1)
    FIELD(LSR, LOCKED, 1, 1)
REG32(DEVID2, 0xfc0)
REG32(DEVID1, 0xfc4)
REG32(DEVTYPE, 0xfcc)
REG32(PIDR4, 0xfd0)
REG32(PIDR5, 0xfd4)
REG32(PIDR7, 0xfdc)
REG32(PIDR0, 0xfe0)
REG32(PIDR3, 0xfec)
REG32(CIDR0, 0xff0)
REG32(CIDR3, 0xffc)

#define UNLOCK_KEY          0xc5acce55
#define COMPONENT_ID        0xb105900d
#define JEP106_BANK_ARM     4

void coresight_connect(CoreSightComponent *from, unsigned output,
                       CoreSightComponent *to, unsigned input)
{
    assert(output < CORESIGHT_MAX_OUTPUTS);
    from->outputs[output].peer = to;
    from->outputs[output].port = input;
}

void coresight_send(CoreSightComponent *c, unsigned output,
                    const CoreSightTransfer *transfer)
{
    CoreSightComponent *peer = c->outputs[output].peer;

    if (peer) {
        CORESIGHT_COMPONENT_GET_CLASS(peer)->receive(
            peer, c->outputs[output].port, transfer);
    }
}

/*
 * Trace is generated in batches. Flush this CPU's batch before it accesses a
 * register, so that it sees the effect of all that it has executed.
 */
static void flush_own_trace(void)
{
    if (current_cpu) {
        pmu_branch_log_drain(current_cpu);
    }
}

static uint32_t read_register(CoreSightComponent *c, hwaddr offset)
{
    CoreSightComponentClass *cc = CORESIGHT_COMPONENT_GET_CLASS(c);
    int64_t value;

    switch (offset) {
    case A_CLAIMSET:
        return CORESIGHT_CLAIM_TAGS;
    case A_CLAIMCLR:
        return c->claim_tags;
    case A_LSR:
        return FIELD_DP32(cc->has_software_lock, LSR, LOCKED, c->locked);
    case A_AUTHSTATUS:
        return CORESIGHT_AUTHSTATUS;
    case A_DEVARCH:
        return cc->devarch;
    case A_DEVID:
        return cc->devid;
    case A_DEVTYPE:
        return cc->devtype;
    case A_PIDR4:
        return JEP106_BANK_ARM;
    case A_PIDR0 ... A_PIDR3:
        return extract32(cc->peripheral_id, (offset - A_PIDR0) * 2, 8);
    case A_CIDR0 ... A_CIDR3:
        return extract32(COMPONENT_ID, (offset - A_CIDR0) * 2, 8);
    case A_ITCTRL:
    case A_DEVAFF0 ... A_DEVAFF1:
    case A_DEVID2 ... A_DEVID1:
    case A_PIDR5 ... A_PIDR7:
        return 0;
    }

    value = cc->read(c, offset);
    if (value < 0) {
        qemu_log_mask(LOG_GUEST_ERROR,
                      "%s: no readable register at 0x%" HWADDR_PRIx "\n",
                      c->name, offset);
        return 0;
    }
    return value;
}

static uint64_t component_read(void *opaque, hwaddr offset, unsigned size)
{
    CoreSightComponent *c = opaque;
    uint32_t value;

    flush_own_trace();
    value = read_register(c, offset);
    trace_coresight_read(c->name, offset, value);
    return value;
}

static void component_write(void *opaque, hwaddr offset, uint64_t value,
                            unsigned size)
{
    CoreSightComponent *c = opaque;
    CoreSightComponentClass *cc = CORESIGHT_COMPONENT_GET_CLASS(c);

    flush_own_trace();
    trace_coresight_write(c->name, offset, value);

    if (offset == A_LAR) {
        c->locked = cc->has_software_lock && value != UNLOCK_KEY;
    } else if (c->locked) {
        qemu_log_mask(LOG_GUEST_ERROR,
                      "%s: write to 0x%" HWADDR_PRIx " while locked\n",
                      c->name, offset);
    } else if (offset == A_CLAIMSET) {
        c->claim_tags |= value & CORESIGHT_CLAIM_TAGS;
    } else if (offset == A_CLAIMCLR) {
        c->claim_tags &= ~value;
    } else if (!cc->write(c, offset, value)) {
        qemu_log_mask(LOG_GUEST_ERROR,
                      "%s: no writable register at 0x%" HWADDR_PRIx "\n",
                      c->name, offset);
    }
}

static const MemoryRegionOps component_ops = {
    .read = component_read,
    .write = component_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 4, .max_access_size = 8 },
    .impl = { .min_access_size = 4, .max_access_size = 4 },
};

const VMStateDescription vmstate_coresight_component = {
    .name = TYPE_CORESIGHT_COMPONENT,
    .version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8(claim_tags, CoreSightComponent),
        VMSTATE_BOOL(locked, CoreSightComponent),
        VMSTATE_END_OF_LIST()
    }
};

static void component_reset_hold(Object *obj, ResetType type)
{
    CoreSightComponent *c = CORESIGHT_COMPONENT(obj);
    CoreSightComponentClass *cc = CORESIGHT_COMPONENT_GET_CLASS(c);

    c->name = object_get_canonical_path_component(obj);
    c->claim_tags = 0;
    c->locked = cc->has_software_lock;
    if (cc->reset) {
        cc->reset(c);
    }
}

OBJECT_DEFINE_ABSTRACT_TYPE(CoreSightComponent, component, CORESIGHT_COMPONENT,
                            SYS_BUS_DEVICE)

static void component_init(Object *obj)
{
    CoreSightComponent *c = CORESIGHT_COMPONENT(obj);

    memory_region_init_io(&c->iomem, obj, &component_ops, c,
                          object_get_typename(obj), CORESIGHT_PAGE_SIZE);
    sysbus_init_mmio(SYS_BUS_DEVICE(obj), &c->iomem);
}

static void component_finalize(Object *obj)
{
}

static void component_class_init(ObjectClass *oc, void *data)
{
    RESETTABLE_CLASS(oc)->phases.hold = component_reset_hold;
}
