/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The Trace Memory Controller (Arm DDI 0461) as an Embedded Trace Router. Its
 * buffer is in system memory: flat, or in the pages of a scatter-gather table.
 *
 * It reaches RAM only. The manual names no error for a size of zero or a table
 * without an end; we report MemErr, as for a bad address.
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "exec/address-spaces.h"
#include "migration/vmstate.h"
#include "tmc.h"

REG32(AXICTL, 0x110)
    FIELD(AXICTL, SCATTER_GATHER, 7, 1)
REG32(DBALO, 0x118)
REG32(DBAHI, 0x11c)

#define AXICTL_STORED   0xfbf
#define RSZ_STORED      0x7fffffff
#define DBAHI_STORED    0xff
#define CONFIGTYPE_ETR  1

FIELD(ENTRY, TYPE, 0, 2)
FIELD(ENTRY, PAGE, 4, 28)

enum { ENTRY_INVALID, ENTRY_LAST, ENTRY_NORMAL, ENTRY_LINK };

#define SG_PAGE_SIZE    4096
#define MAX_LINKS       16      /* consecutive link entries */
#define NO_MORE_ENTRIES UINT64_MAX

OBJECT_DECLARE_SIMPLE_TYPE(CoreSightETR, CORESIGHT_ETR)

struct CoreSightETR {
    CoreSightTMC parent_obj;

    uint32_t rsz;
    uint32_t axictl;
    uint32_t dbalo;
    uint32_t dbahi;
};

static uint64_t etr_size(CoreSightTMC *tmc)
{
    return CORESIGHT_ETR(tmc)->rsz * 4ULL;
}

static bool etr_access(CoreSightTMC *tmc, uint64_t address, void *data,
                       size_t size, bool is_write)
{
    MemTxAttrs ram_only = { .memory = true };

    if (address_space_rw(&address_space_memory, address, ram_only, data, size,
                         is_write) != MEMTX_OK) {
        qemu_log_mask(LOG_GUEST_ERROR, "etr: no RAM at 0x%" PRIx64 "\n",
                      address);
        return false;
    }
    return true;
}

static bool log_error(const char *why)
{
    qemu_log_mask(LOG_GUEST_ERROR, "etr: %s\n", why);
    return false;
}

static bool next_page(CoreSightETR *s, TMCPointer *p)
{
    if (p->offset >= etr_size(&s->parent_obj)) {
        return log_error("the scatter-gather table has no last entry "
                         "within RSZ");
    }
    for (int links = 0; links <= MAX_LINKS; links++) {
        uint32_t entry;
        uint64_t page;
        unsigned type;

        if (!etr_access(CORESIGHT_TMC(s), p->entry, &entry, 4, false)) {
            return false;
        }
        entry = le32_to_cpu(entry);
        type = FIELD_EX32(entry, ENTRY, TYPE);
        page = (uint64_t)FIELD_EX32(entry, ENTRY, PAGE) * SG_PAGE_SIZE;

        switch (type) {
        case ENTRY_INVALID:
            return log_error("invalid entry in the scatter-gather table");
        case ENTRY_LINK:
            p->entry = page;
            break;
        default:
            p->entry = type == ENTRY_LAST ? NO_MORE_ENTRIES : p->entry + 4;
            p->address = page;
            p->run = SG_PAGE_SIZE;
            return true;
        }
    }
    return log_error("the scatter-gather table's links form a loop");
}

static bool etr_rewind(CoreSightTMC *tmc, TMCPointer *p)
{
    CoreSightETR *s = CORESIGHT_ETR(tmc);
    uint64_t base = deposit64(s->dbalo, 32, 32, s->dbahi);
    uint32_t probe;

    *p = (TMCPointer) { .address = base, .entry = NO_MORE_ENTRIES };
    if (!etr_size(tmc)) {
        return log_error("the buffer's size is zero");
    }
    if (FIELD_EX32(s->axictl, AXICTL, SCATTER_GATHER)) {
        p->entry = base;
        if (!next_page(s, p)) {
            return false;
        }
    } else {
        p->run = etr_size(tmc);
    }
    /* Report a bad buffer address now, and not when the first trace arrives. */
    return etr_access(tmc, p->address, &probe, sizeof(probe), false);
}

static bool etr_next_run(CoreSightTMC *tmc, TMCPointer *p)
{
    if (p->entry == NO_MORE_ENTRIES) {
        return etr_rewind(tmc, p);
    }
    return next_page(CORESIGHT_ETR(tmc), p);
}

static uint32_t *find_register(CoreSightETR *s, hwaddr offset, uint32_t *mask)
{
    switch (offset) {
    case A_TMC_RSZ:
        *mask = RSZ_STORED;
        return &s->rsz;
    case A_AXICTL:
        *mask = AXICTL_STORED;
        return &s->axictl;
    case A_DBALO:
        *mask = UINT32_MAX;
        return &s->dbalo;
    case A_DBAHI:
        *mask = DBAHI_STORED;
        return &s->dbahi;
    default:
        return NULL;
    }
}

static int64_t etr_read(CoreSightComponent *c, hwaddr offset)
{
    uint32_t mask;
    uint32_t *reg = find_register(CORESIGHT_ETR(c), offset, &mask);

    return reg ? *reg : coresight_tmc_read(c, offset);
}

static bool etr_write(CoreSightComponent *c, hwaddr offset, uint32_t value)
{
    uint32_t mask;
    uint32_t *reg = find_register(CORESIGHT_ETR(c), offset, &mask);

    if (!reg) {
        return coresight_tmc_write(c, offset, value);
    }
    if (coresight_tmc_programmable(CORESIGHT_TMC(c))) {
        *reg = value & mask;
    }
    return true;
}

static void etr_reset(CoreSightComponent *c)
{
    CoreSightETR *s = CORESIGHT_ETR(c);

    coresight_tmc_reset(c);
    s->rsz = 0;
    s->axictl = 0;
    s->dbalo = 0;
    s->dbahi = 0;
}

static const VMStateDescription vmstate_etr = {
    .name = TYPE_CORESIGHT_ETR,
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_CORESIGHT_TMC(parent_obj, CoreSightETR),
        VMSTATE_UINT32(rsz, CoreSightETR),
        VMSTATE_UINT32(axictl, CoreSightETR),
        VMSTATE_UINT32(dbalo, CoreSightETR),
        VMSTATE_UINT32(dbahi, CoreSightETR),
        VMSTATE_END_OF_LIST()
    }
};

static void etr_class_init(ObjectClass *oc, void *data)
{
    CoreSightComponentClass *cc = CORESIGHT_COMPONENT_CLASS(oc);
    CoreSightTMCClass *tc = CORESIGHT_TMC_CLASS(oc);

    DEVICE_CLASS(oc)->desc = "CoreSight TMC, Embedded Trace Router";
    DEVICE_CLASS(oc)->vmsd = &vmstate_etr;
    cc->devid = CONFIGTYPE_ETR << R_TMC_DEVID_CONFIGTYPE_SHIFT |
                TMC_MEMWIDTH_64 << R_TMC_DEVID_MEMWIDTH_SHIFT;
    cc->devtype = 0x21;
    cc->read = etr_read;
    cc->write = etr_write;
    cc->reset = etr_reset;
    tc->size = etr_size;
    tc->rewind = etr_rewind;
    tc->next_run = etr_next_run;
    tc->access = etr_access;
}

static const TypeInfo etr_types[] = {
    {
        .name = TYPE_CORESIGHT_ETR,
        .parent = TYPE_CORESIGHT_TMC,
        .instance_size = sizeof(CoreSightETR),
        .class_init = etr_class_init,
    },
};

DEFINE_TYPES(etr_types)
