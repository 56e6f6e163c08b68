/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of the trace unit share. */

#ifndef HW_CORESIGHT_ETM4_INTERNAL_H
#define HW_CORESIGHT_ETM4_INTERNAL_H

#include "hw/coresight/etm4.h"
#include "hw/registerfields.h"

#define ETM4_ADDRESS_RANGES 4
#define ETM4_COMPARATORS    (2 * ETM4_ADDRESS_RANGES)
#define ETM4_SELECTORS      4   /* the first two are "false" and "true" */

REG32(TRCPRGCTLR, 0x004)
    FIELD(TRCPRGCTLR, EN, 0, 1)
REG32(TRCCONFIGR, 0x010)
    FIELD(TRCCONFIGR, BB, 3, 1)
    FIELD(TRCCONFIGR, CID, 6, 1)
    FIELD(TRCCONFIGR, VMID, 7, 1)
    FIELD(TRCCONFIGR, TS, 11, 1)
    FIELD(TRCCONFIGR, VMIDOPT, 15, 1)
REG32(TRCEVENTCTL0R, 0x020)
REG32(TRCEVENTCTL1R, 0x024)
    FIELD(TRCEVENTCTL1R, INSTEN, 0, 1)
REG32(TRCTSCTLR, 0x030)
REG32(TRCSYNCPR, 0x034)
REG32(TRCBBCTLR, 0x03c)
    FIELD(TRCBBCTLR, RANGE, 0, ETM4_ADDRESS_RANGES)
    FIELD(TRCBBCTLR, INCLUDE, 8, 1)
REG32(TRCTRACEIDR, 0x040)
REG32(TRCVICTLR, 0x080)
    FIELD(TRCVICTLR, EVENT, 0, 8)
    FIELD(TRCVICTLR, SSSTATUS, 9, 1)
    FIELD(TRCVICTLR, EXLEVEL_NS, 20, 3)
REG32(TRCVIIECTLR, 0x084)
    FIELD(TRCVIIECTLR, INCLUDE, 0, ETM4_ADDRESS_RANGES)
    FIELD(TRCVIIECTLR, EXCLUDE, 16, ETM4_ADDRESS_RANGES)
REG32(TRCVISSCTLR, 0x088)
    FIELD(TRCVISSCTLR, START, 0, ETM4_COMPARATORS)
    FIELD(TRCVISSCTLR, STOP, 16, ETM4_COMPARATORS)
REG32(TRCCNTRLDVR, 0x140)
REG32(TRCCNTCTLR, 0x150)
    FIELD(TRCCNTCTLR, CNTEVENT, 0, 8)
    FIELD(TRCCNTCTLR, RLDEVENT, 8, 8)
    FIELD(TRCCNTCTLR, RLDSELF, 16, 1)
REG32(TRCCNTVR, 0x160)
REG32(TRCRSCTLR, 0x200)
    FIELD(TRCRSCTLR, SELECT, 0, 16)
    FIELD(TRCRSCTLR, GROUP, 16, 4)
    FIELD(TRCRSCTLR, INV, 20, 1)
    FIELD(TRCRSCTLR, PAIRINV, 21, 1)
REG32(TRCACVR, 0x400)
REG32(TRCACATR, 0x480)
    FIELD(TRCACATR, EXLEVEL_NS, 12, 3)

#define ETM4_FIELD(t, reg, field) FIELD_EX32((t)->regs[R_##reg], reg, field)

/* Instructions that ran in a row, with no waypoint before the last. */
typedef struct ETM4Run {
    uint64_t first;
    uint64_t last;
    uint64_t cycles;
} ETM4Run;

/* What the resources make of a run. */
typedef struct ETM4Verdict {
    uint64_t trace_from;    /* the run is traced from here to its end */
    bool traced;
    bool timestamp;
    bool event;
} ETM4Verdict;

/* etm4-resources.c */

/* Whether no verdict depends on addresses, and all runs are traced alike. */
bool etm4_is_plain(const ETM4 *t);
bool etm4_excludes_el(const ETM4 *t);
bool etm4_broadcasts(const ETM4 *t, uint64_t branch);

/* This advances the counter and the start/stop logic. */
ETM4Verdict etm4_judge(ETM4 *t, const ETM4Run *run);

/* etm4-flow.c */

/* Start or stop, as the registers say. Call it on the CPU's thread. */
void etm4_apply_enable(ETM4 *t);

#endif
