/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The events of POWER9 and POWER10. Few codes mean the same on both.
 *
 * Linux's codes have a bit for marked events, which is not a part of the
 * selection: it turns on MMCRA's sampling, for all counters. On either chip a
 * selection is marked or not, and none that is modelled here is.
 */

#include "qemu/osdep.h"
#include "accel/pmu/events.h"
#include "hw/registerfields.h"
#include "exact-pmu-events.h"

FIELD(CODE, SELECTOR, 0, 8)
FIELD(CODE, COMBINE, 10, 2)
FIELD(CODE, UNIT, 12, 4)
FIELD(CODE, PMC, 16, 4)             /* 0 means any */
FIELD(CODE, PREFETCHES_TOO, 20, 2)  /* of code, and of data */
FIELD(CODE, L2L3_SELECT, 40, 5)
FIELD(CODE, SOURCE, 45, 15)

#define CODE_PMC5       0x500fa
#define CODE_PMC6       0x600f4
#define UNIT_L2L3       0x6
#define UNIT_RELOADS    0xc
#define RELOAD_FROM     0x40        /* the first of 16 selectors */

static const PPCEvent common_events[] = {
    { 0x0001e, "pm_cyc", PMU_EVENT_CYCLES },
    { 0x100f0, "pm_cyc", PMU_EVENT_CYCLES },
    { 0x200f4, "pm_run_cyc", PMU_EVENT_CYCLES, true },
    { CODE_PMC6, "pm_run_cyc", PMU_EVENT_CYCLES, true },
    { 0x00002, "pm_inst_cmpl", PMU_EVENT_INSNS },
    { 0x100fe, "pm_inst_cmpl", PMU_EVENT_INSNS },
    { 0x400fa, "pm_run_inst_cmpl", PMU_EVENT_INSNS, true },
    { CODE_PMC5, "pm_run_inst_cmpl", PMU_EVENT_INSNS, true },
    { 0x4d05e, "pm_br_cmpl", PMU_EVENT_BRANCHES },
    { 0x10068, "pm_br_fin", PMU_EVENT_BRANCHES },
    { 0x200fa, "pm_br_taken_cmpl", PMU_EVENT_TAKEN },

    { 0x400f6, "pm_br_mpred_cmpl", PMU_EVENT_BRANCH_MISSES },
    { 0x100fc, "pm_ld_ref_l1", PMU_REACHED(LOAD, L1) },
    { 0x3e054, "pm_ld_miss_l1", PMU_REACHED(LOAD, L2) },
    { 0x400f0, "pm_ld_miss_l1", PMU_REACHED(LOAD, L2) },
    { 0x300f0, "pm_st_miss_l1", PMU_REACHED(STORE, L2) },
    { 0x300fe, "pm_data_from_l3miss", PMU_REACHED(LOAD, MEMORY) },
    { 0x26880, "pm_l2_st_miss", PMU_REACHED(STORE, LLC) },
    { 0x04080, "pm_inst_from_l1", PMU_SERVED(FETCH, L1) },
    { 0x200fd, "pm_l1_icache_miss", PMU_REACHED(FETCH, L2) },
    { 0x200fc, "pm_l1_icache_miss", PMU_REACHED(FETCH, L2) },
    { 0x300fc, "pm_dtlb_miss", PMU_MODELLED(DTLB_WALK) },
    { 0x400fc, "pm_itlb_miss", PMU_MODELLED(ITLB_WALK) },

    /* Marked instructions, of the kind that MMCRA selects. */
    { 0x400e0, "mem-loads or mem-stores" },
    { }
};

static const PPCEvent power9_events[] = {
    { 0x100f8, "pm_ict_noslot_cyc", PMU_MODELLED(FRONTEND_STALL) },
    { 0x1e054, "pm_cmplu_stall", PMU_MODELLED(BACKEND_STALL) },
    { 0x2c04e, "pm_ld_miss_l1_fin", PMU_REACHED(LOAD, L2) },
    { 0x4c042, "pm_data_from_l3", PMU_SERVED(LOAD, LLC) },
    { 0x16880, "pm_l2_st", PMU_REACHED(STORE, L2) },
    { 0x0408c, "pm_l1_demand_write", PMU_REACHED(FETCH, L2) },
    { 0x0488c, "pm_ic_pref_write", PMU_REACHED(CODE_PREFETCH, L2) },
    { 0x20054, "pm_l1_pref", PMU_REACHED(DATA_PREFETCH, L2) },
    { 0x4e052, "LLC-prefetches", PMU_REACHED(DATA_PREFETCH, LLC) },
    { }
};

static const PPCEvent power10_events[] = {
    { 0x2f04a, "branches", PMU_EVENT_BRANCHES },
    { 0x3e098, "branch-misses", PMU_EVENT_BRANCH_MISSES },
    { 0x100f8, "pm_disp_stall_cyc", PMU_MODELLED(FRONTEND_STALL) },
    { 0x30008, "pm_exec_stall", PMU_MODELLED(BACKEND_STALL) },
    { 0x300f6, "pm_ld_demand_miss_l1", PMU_REACHED(LOAD, L2) },
    { 0x01340000001c040, "LLC-loads", PMU_SERVED(LOAD, LLC) },
    { 0x10340000000c040, "pm_data_from_l3", PMU_SERVED(LOAD, LLC) },
    { 0x000010000046080, "LLC-stores", PMU_REACHED(STORE, L2) },
    { 0x03f00000000c040, "pm_inst_from_l1miss", PMU_REACHED(FETCH, L2) },
    { 0x040a0, "L1-icache-prefetches", PMU_REACHED(CODE_PREFETCH, L1) },
    { 0x1002c, "L1-dcache-prefetches", PMU_REACHED(DATA_PREFETCH, L2) },
    { 0x000100000016080, "LLC-prefetches", PMU_REACHED(DATA_PREFETCH, MEMORY) },
    { }
};

static bool is_power10(const CPUPPCState *env)
{
    return env->insns_flags2 & PPC2_ISA310;
}

uint64_t exact_pmu_event_code(const CPUPPCState *env, int n)
{
    uint64_t mmcr1 = env->spr[SPR_POWER_MMCR1];
    unsigned unit, selector;
    uint64_t code;

    if (n >= PROGRAMMABLE_PMCS) {
        return n == PROGRAMMABLE_PMCS ? CODE_PMC5 : CODE_PMC6;
    }
    unit = extract64(mmcr1, 60 - 4 * n, 4);
    selector = extract64(mmcr1, 24 - 8 * n, 8);
    code = FIELD_DP64(selector, CODE, UNIT, unit);
    code = FIELD_DP64(code, CODE, COMBINE, extract64(mmcr1, 38 - 2 * n, 2));
    code = FIELD_DP64(code, CODE, PMC, n + 1);
    code = FIELD_DP64(code, CODE, SOURCE,
                      extract64(env->spr[SPR_POWER_MMCR3], 49 - 15 * n, 15));

    /* All counters share these two fields, which bear on some events only. */
    if (unit == UNIT_RELOADS && (selector & 0xf0) == RELOAD_FROM) {
        code = FIELD_DP64(code, CODE, PREFETCHES_TOO, extract64(mmcr1, 46, 2));
    }
    if (unit == UNIT_L2L3 && is_power10(env)) {
        code = FIELD_DP64(code, CODE, L2L3_SELECT,
                          extract64(env->spr[SPR_POWER_MMCR2], 3, 5));
    }
    return code;
}

static uint64_t on_any_pmc(uint64_t code)
{
    return code & ~R_CODE_PMC_MASK;
}

static const PPCEvent *find_in(const PPCEvent *event, uint64_t code)
{
    for (; event->code; event++) {
        if (event->code == code || event->code == on_any_pmc(code)) {
            return event;
        }
    }
    return NULL;
}

const PPCEvent *exact_pmu_find_event(const CPUPPCState *env, uint64_t code)
{
    static const PPCEvent unknown;

    if (!on_any_pmc(code)) {
        return NULL;
    }
    return find_in(common_events, code) ?:
           find_in(is_power10(env) ? power10_events : power9_events, code) ?:
           &unknown;
}
