/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A CoreSight component: one page of registers, and ports on the trace bus.
 *
 * QEMU interface:
 *  + sysbus MMIO region 0: the register page
 *  + coresight_connect() wires an output port to another component's input
 */

#ifndef HW_CORESIGHT_COMPONENT_H
#define HW_CORESIGHT_COMPONENT_H

#include "hw/registerfields.h"
#include "hw/sysbus.h"

#define TYPE_CORESIGHT_COMPONENT "coresight-component"
OBJECT_DECLARE_TYPE(CoreSightComponent, CoreSightComponentClass,
                    CORESIGHT_COMPONENT)

/* The ETM's link property "cpu" names a CPU that has a trace unit. */
#define TYPE_CORESIGHT_ETM          "coresight-etm"
#define TYPE_CORESIGHT_FUNNEL       "coresight-funnel"
#define TYPE_CORESIGHT_REPLICATOR   "coresight-replicator"
#define TYPE_CORESIGHT_ETF          "coresight-tmc-etf"
#define TYPE_CORESIGHT_ETR          "coresight-tmc-etr"

/* The management registers that ETE has too, as system registers */
REG32(CLAIMSET, 0xfa0)
REG32(CLAIMCLR, 0xfa4)
REG32(AUTHSTATUS, 0xfb8)
REG32(DEVARCH, 0xfbc)
REG32(DEVID, 0xfc8)

#define CORESIGHT_PAGE_SIZE     0x1000
#define CORESIGHT_FUNNEL_INPUTS 8
#define CORESIGHT_MAX_OUTPUTS   2
#define CORESIGHT_CLAIM_TAGS    0xf

/* Non-secure debug is enabled; there is no secure debug. */
#define CORESIGHT_AUTHSTATUS    0xf

/* Some bytes from the source that has trace ID @id. */
typedef struct CoreSightTransfer {
    const uint8_t *data;
    size_t size;
    uint8_t id;
} CoreSightTransfer;

struct CoreSightComponent {
    SysBusDevice parent_obj;

    const char *name;   /* cached, since looking it up in QOM is slow */
    MemoryRegion iomem;
    struct {
        CoreSightComponent *peer;
        unsigned port;
    } outputs[CORESIGHT_MAX_OUTPUTS];

    uint8_t claim_tags;
    bool locked;
};

/* The methods run under the BQL. */
struct CoreSightComponentClass {
    SysBusDeviceClass parent_class;

    uint32_t peripheral_id;
    uint32_t devarch;
    uint32_t devid;
    uint8_t devtype;
    bool has_software_lock;

    /* These return -1 and false for an offset that has no such register. */
    int64_t (*read)(CoreSightComponent *c, hwaddr offset);
    bool (*write)(CoreSightComponent *c, hwaddr offset, uint32_t value);
    void (*reset)(CoreSightComponent *c);
    void (*receive)(CoreSightComponent *c, unsigned port,
                    const CoreSightTransfer *transfer);
};

void coresight_connect(CoreSightComponent *from, unsigned output,
                       CoreSightComponent *to, unsigned input);

/* Trace that leaves by an unconnected port is lost. */
void coresight_send(CoreSightComponent *c, unsigned output,
                    const CoreSightTransfer *transfer);

extern const VMStateDescription vmstate_coresight_component;

#define VMSTATE_CORESIGHT_COMPONENT(_field, _state) \
    VMSTATE_STRUCT(_field, _state, 0, vmstate_coresight_component, \
                   CoreSightComponent)

#endif
