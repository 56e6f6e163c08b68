/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Register fields and functions that the trace unit's source files share */

#ifndef HW_CORESIGHT_ETM4_INTERNAL_H
#define HW_CORESIGHT_ETM4_INTERNAL_H

#include "hw/coresight/etm4.h"
#include "hw/registerfields.h"

#define ETM4_ADDRESS_RANGES 4
#define ETM4_COMPARATORS    (2 * ETM4_ADDRESS_RANGES)
#define ETM4_SELECTORS      8   /* the first two are "false" and "true" */
#define ETM4_COUNTERS       2
#define ETM4_STATES         4   /* of the sequencer */
#define ETM4_ID_COMPARATORS 2   /* of each kind */

REG32(TRCPRGCTLR, 0x004)
    FIELD(TRCPRGCTLR, EN, 0, 1)
REG32(TRCCONFIGR, 0x010)
    FIELD(TRCCONFIGR, BB, 3, 1)
    FIELD(TRCCONFIGR, CCI, 4, 1)
    FIELD(TRCCONFIGR, CID, 6, 1)
    FIELD(TRCCONFIGR, VMID, 7, 1)
    FIELD(TRCCONFIGR, TS, 11, 1)
    FIELD(TRCCONFIGR, RS, 12, 1)
    FIELD(TRCCONFIGR, VMIDOPT, 15, 1)
REG32(TRCEVENTCTL0R, 0x020)
REG32(TRCEVENTCTL1R, 0x024)
    FIELD(TRCEVENTCTL1R, INSTEN, 0, 1)
REG32(TRCTSCTLR, 0x030)
REG32(TRCSYNCPR, 0x034)
REG32(TRCCCCTLR, 0x038)
    FIELD(TRCCCCTLR, THRESHOLD, 0, 12)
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
REG32(TRCSEQEVR, 0x100)
    FIELD(TRCSEQEVR, FORWARD, 0, 8)
    FIELD(TRCSEQEVR, BACKWARD, 8, 8)
REG32(TRCSEQRSTEVR, 0x118)
REG32(TRCSEQSTR, 0x11c)
    FIELD(TRCSEQSTR, STATE, 0, 2)
REG32(TRCCNTRLDVR, 0x140)
REG32(TRCCNTCTLR, 0x150)
    FIELD(TRCCNTCTLR, CNTEVENT, 0, 8)
    FIELD(TRCCNTCTLR, RLDEVENT, 8, 8)
    FIELD(TRCCNTCTLR, RLDSELF, 16, 1)
    FIELD(TRCCNTCTLR, CNTCHAIN, 17, 1)
REG32(TRCCNTVR, 0x160)
REG32(TRCRSCTLR, 0x200)
    FIELD(TRCRSCTLR, SELECT, 0, 16)
    FIELD(TRCRSCTLR, GROUP, 16, 4)
    FIELD(TRCRSCTLR, INV, 20, 1)
    FIELD(TRCRSCTLR, PAIRINV, 21, 1)
REG32(TRCACVR, 0x400)
REG32(TRCACATR, 0x480)
    FIELD(TRCACATR, NEEDS_CID, 2, 1)
    FIELD(TRCACATR, NEEDS_VMID, 3, 1)
    FIELD(TRCACATR, CONTEXT, 4, 1)
    FIELD(TRCACATR, EXLEVEL_NS, 12, 3)
REG32(TRCCIDCVR, 0x600)
REG32(TRCVMIDCVR, 0x640)
REG32(TRCCIDCCTLR, 0x680)
REG32(TRCVMIDCCTLR, 0x688)

#define ETM4_FIELD(t, reg, field) FIELD_EX32((t)->regs[R_##reg], reg, field)

#define ETM4_INSN_SIZE 4

/*
 * A run is a sequence of instructions of which only the last can be a waypoint.
 */
typedef struct ETM4Run {
    uint64_t first;
    uint64_t last;
    uint64_t stalls;        /* stall cycles, counted before @first */
} ETM4Run;

#define ETM4_NO_INSNS .first = ETM4_INSN_SIZE, .last = 0

static inline uint64_t etm4_cycles_of(const ETM4Run *run)
{
    return (run->last + ETM4_INSN_SIZE - run->first) / ETM4_INSN_SIZE +
           run->stalls;
}

/* The result of evaluating the trace unit's resources and filters for a run */
typedef struct ETM4Verdict {
    uint64_t trace_from;    /* the run is traced from here to its end */
    bool traced;
    bool timestamp;
    bool event;
} ETM4Verdict;

/* etm4-comparators.c. @selected is a mask of comparators, or of ranges. */

/*
 * Whether @run executes the address of a selected comparator. @hits receives
 * the first and the last such address.
 */
bool etm4_passes_addresses(const ETM4 *t, unsigned selected, const ETM4Run *run,
                           ETM4Run *hits);
/*
 * Whether a selected range contains all of @run or, unless @all is set, part of
 * it. @entry receives the first address of @run that is in such a range.
 */
bool etm4_in_ranges(const ETM4 *t, unsigned selected, const ETM4Run *run,
                    bool all, uint64_t *entry);
/*
 * The number of instructions from @address on for which no comparator changes
 */
uint64_t etm4_comparator_distance(const ETM4 *t, uint64_t address);
bool etm4_matches_context_id(const ETM4 *t, unsigned selected);
bool etm4_matches_vmid(const ETM4 *t, unsigned selected);
bool etm4_excludes_el(const ETM4 *t);
bool etm4_broadcasts(const ETM4 *t, uint64_t branch);
/*
 * Apply the ViewInst filters, other than the enabling event, and advance the
 * start/stop logic. Returns whether @run is traced, starting at *@from.
 */
bool etm4_filter_run(ETM4 *t, ETM4Run run, uint64_t *from);

/* etm4-resources.c */

/* Whether no filter or resource depends on addresses or on IDs */
bool etm4_is_plain(const ETM4 *t);
/* Whether ViewInst's event is always true, and only timestamps have an event */
bool etm4_is_steady(const ETM4 *t);

/* This advances the counters, the sequencer and the start/stop logic. */
ETM4Verdict etm4_evaluate(ETM4 *t, const ETM4Run *run);

/*
 * For a unit that etm4_is_plain(): the number of cycles for which no event
 * fires and tracing stays on or off, as *@traced tells.
 */
uint64_t etm4_quiet_cycles(const ETM4 *t, bool *traced);

/* etm4-flow.c */

/* Start or stop, as the registers say. Call it on the CPU's thread. */
void etm4_apply_enable(ETM4 *t);

/* Rebuild the derived state after a migration. */
void etm4_resume(ETM4 *t);

#endif
