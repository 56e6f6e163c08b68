/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Migration of the trace unit's state */

#include "qemu/osdep.h"
#include "qemu/cutils.h"
#include "migration/vmstate.h"
#include "etm4-internal.h"

/* The ID comparators lie above this offset, and migrate in a subsection. */
#define LOW_REGISTERS   (0x500 / 4)
#define HIGH_REGISTERS  (ETM4_REGISTERS_SIZE / 4 - LOW_REGISTERS)

static int etm4_pre_load(void *opaque)
{
    ETM4 *t = opaque;

    memset(t->regs, 0, sizeof(t->regs));
    t->uncounted = 0;
    return 0;
}

static int etm4_post_load(void *opaque, int version_id)
{
    ETM4 *t = opaque;

    if (t->context.el > 3 || t->next_context.el > 3) {
        return -EINVAL;
    }
    etm4_resume(t);
    return 0;
}

static bool ids_and_cycles_needed(void *opaque)
{
    ETM4 *t = opaque;

    return ETM4_FIELD(t, TRCCONFIGR, CCI) ||
           !buffer_is_zero(&t->regs[LOW_REGISTERS], 4 * HIGH_REGISTERS);
}

static const VMStateDescription vmstate_etm4_ids_and_cycles = {
    .name = "etm4/ids-and-cycles",
    .version_id = 1,
    .minimum_version_id = 1,
    .needed = ids_and_cycles_needed,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32_SUB_ARRAY(regs, ETM4, LOW_REGISTERS, HIGH_REGISTERS),
        VMSTATE_UINT64(uncounted, ETM4),
        VMSTATE_END_OF_LIST()
    }
};

static const VMStateDescription vmstate_etm4_context = {
    .name = "etm4/context",
    .version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32(context_id, ETM4Context),
        VMSTATE_UINT32(vmid, ETM4Context),
        VMSTATE_UINT8(el, ETM4Context),
        VMSTATE_BOOL(prohibited, ETM4Context),
        VMSTATE_END_OF_LIST()
    }
};

const VMStateDescription vmstate_etm4 = {
    .name = "etm4",
    .version_id = 1,
    .pre_load = etm4_pre_load,
    .post_load = etm4_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32_SUB_ARRAY(regs, ETM4, 0, LOW_REGISTERS),
        VMSTATE_UINT8(claim_tags, ETM4),
        VMSTATE_BOOL(os_locked, ETM4),
        VMSTATE_BOOL(running, ETM4),
        VMSTATE_UINT64(pc, ETM4),
        VMSTATE_BOOL(pc_known, ETM4),
        VMSTATE_STRUCT(context, ETM4, 0, vmstate_etm4_context, ETM4Context),
        VMSTATE_STRUCT(next_context, ETM4, 0, vmstate_etm4_context,
                       ETM4Context),
        VMSTATE_UINT64(time, ETM4),
        VMSTATE_UINT64(until_overflow, ETM4),
        VMSTATE_BOOL(tracing, ETM4),
        VMSTATE_UINT8(owed, ETM4),
        VMSTATE_END_OF_LIST()
    },
    .subsections = (const VMStateDescription * const []) {
        &vmstate_etm4_ids_and_cycles,
        NULL
    }
};
