/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The common events of PMUv3 that are modelled. Nothing executes speculatively,
 * so the "spec" events count retired instructions.
 */

#include "qemu/osdep.h"
#include "engine-clients.h"

#define EVENT_OP_SPEC 0x3b

#define IMMEDIATE (BIT(PMU_SRC_COND_SKIPPED) | BIT(PMU_SRC_COND_TAKEN) | \
                   BIT(PMU_SRC_JUMP) | BIT(PMU_SRC_CALL))

/*
 * On a Neoverse core, each misprediction shows as one stalled front-end slot
 * and three back-end ones. perf's top-down formulas subtract those, so add
 * them.
 */
#define FRONTEND_SLOTS \
    PMU_TERMS(PMU_FETCH_WAITS(1), { PMU_EVENT_BRANCH_MISSES, 1 })
#define BACKEND_SLOTS \
    PMU_TERMS(PMU_DATA_WAITS(1), { PMU_EVENT_BRANCH_MISSES, 3 })
#define RECOVERY_SLOTS 4

static const ARMEvent events[] = {
    [0x08] = { "inst_retired", PMU_EVENT_INSNS },
    [0x0a] = { "exc_return", BIT(PMU_SRC_FAR) },
    [0x0c] = { "pc_write_retired", PMU_EVENT_TAKEN },
    [0x0d] = { "br_immed_retired", IMMEDIATE },
    [0x0e] = { "br_return_retired", BIT(PMU_SRC_RETURN) },
    [0x11] = { "cpu_cycles", PMU_EVENT_CYCLES },
    [0x21] = { "br_retired", PMU_EVENT_BRANCHES },
    [0x12] = { "br_pred", PMU_EVENT_BRANCHES },
    [0x1b] = { "inst_spec", PMU_EVENT_INSNS },
    [0x1d] = { "bus_cycles", PMU_EVENT_CYCLES },
    [0x3a] = { "op_retired", PMU_EVENT_INSNS },
    [EVENT_OP_SPEC] = { "op_spec", PMU_EVENT_INSNS },
    [0x78] = { "br_immed_spec", IMMEDIATE },
    [0x79] = { "br_return_spec", BIT(PMU_SRC_RETURN) },
    [0x7a] = { "br_indirect_spec", PMU_EVENT_BRANCHES & ~IMMEDIATE },

    [0x01] = { "l1i_cache_refill", PMU_REACHED(FETCH, L2) },
    [0x02] = { "l1i_tlb_refill", PMU_EVENT_ITLB_MISSES },
    [0x03] = { "l1d_cache_refill", PMU_DATA_REACHED(L2) },
    [0x04] = { "l1d_cache", PMU_DATA_REACHED(L1) },
    [0x05] = { "l1d_tlb_refill", PMU_EVENT_DTLB_MISSES },
    [0x06] = { "ld_retired", PMU_REACHED(LOAD, L1) },
    [0x07] = { "st_retired", PMU_REACHED(STORE, L1) },
    [0x10] = { "br_mis_pred", PMU_EVENT_BRANCH_MISSES },
    [0x13] = { "mem_access", PMU_DATA_REACHED(L1) },
    [0x14] = { "l1i_cache", PMU_REACHED(FETCH, L1) },
    [0x16] = { "l2d_cache", PMU_ANY_REACHED(L2) },
    [0x17] = { "l2d_cache_refill", PMU_ANY_REACHED(LLC) },
    [0x22] = { "br_mis_pred_retired", PMU_EVENT_BRANCH_MISSES },
    [0x23] = { "stall_frontend", PMU_MODELLED(FRONTEND_STALL) },
    [0x24] = { "stall_backend", PMU_MODELLED(BACKEND_STALL) },
    [0x25] = { "l1d_tlb", PMU_DATA_REACHED(L1) },
    [0x26] = { "l1i_tlb", PMU_REACHED(FETCH, L1) },
    [0x2a] = { "l3d_cache_refill", PMU_ANY_REACHED(MEMORY) },
    [0x2b] = { "l3d_cache", PMU_ANY_REACHED(LLC) },
    [0x2d] = { "l2d_tlb_refill",
               PMU_MODELLED(ITLB_WALK) | PMU_MODELLED(DTLB_WALK) },
    [0x2f] = { "l2d_tlb", PMU_EVENT_ITLB_MISSES | PMU_EVENT_DTLB_MISSES },
    [0x32] = { "ll_cache", PMU_ANY_REACHED(LLC) },
    [0x33] = { "ll_cache_miss", PMU_ANY_REACHED(MEMORY) },
    [0x34] = { "dtlb_walk", PMU_MODELLED(DTLB_WALK) },
    [0x35] = { "itlb_walk", PMU_MODELLED(ITLB_WALK) },
    [0x36] = { "ll_cache_rd", PMU_REACHED(LOAD, LLC) },
    [0x37] = { "ll_cache_miss_rd", PMU_REACHED(LOAD, MEMORY) },
    [0x3c] = { "stall", PMU_EVENT_STALLS },
    [0x3d] = { "stall_slot_backend", .terms = PMU_SUM(BACKEND_SLOTS) },
    [0x3e] = { "stall_slot_frontend", .terms = PMU_SUM(FRONTEND_SLOTS) },
    [0x3f] = { "stall_slot", .terms = PMU_SUM(FRONTEND_SLOTS, BACKEND_SLOTS) },
    [0x40] = { "l1d_cache_rd", PMU_REACHED(LOAD, L1) },
    [0x41] = { "l1d_cache_wr", PMU_REACHED(STORE, L1) },
    [0x42] = { "l1d_cache_refill_rd", PMU_REACHED(LOAD, L2) },
    [0x43] = { "l1d_cache_refill_wr", PMU_REACHED(STORE, L2) },
    [0x66] = { "mem_access_rd", PMU_REACHED(LOAD, L1) },
    [0x67] = { "mem_access_wr", PMU_REACHED(STORE, L1) },
    [0x70] = { "ld_spec", PMU_REACHED(LOAD, L1) },
    [0x71] = { "st_spec", PMU_REACHED(STORE, L1) },
    [0x72] = { "ldst_spec", PMU_DATA_REACHED(L1) },
};

/* The rest of a misprediction's penalty counts as ops on the wrong path. */
static const ARMEvent op_spec_with_timing = {
    .terms = PMU_SUM({ PMU_EVENT_INSNS, 1 },
                     { PMU_EVENT_BRANCH_MISSES, 1, true },
                     { PMU_EVENT_BRANCH_MISSES, -RECOVERY_SLOTS })
};

const ARMEvent *arm_find_event(unsigned number)
{
    static const ARMEvent unknown;

    if (number == EVENT_OP_SPEC &&
        pmu_stall_cycles(ctz64(PMU_EVENT_BRANCH_MISSES)) > RECOVERY_SLOTS) {
        return &op_spec_with_timing;
    }
    return number < ARRAY_SIZE(events) ? &events[number] : &unknown;
}
