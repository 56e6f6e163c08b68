/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The events of POWER9 and POWER10. Few codes mean the same on both.
 *
 * Linux's event codes have a bit for marked events. It selects no event, but
 * turns on MMCRA's sampling for all counters. A real chip marks one eligible
 * instruction at a time. This model marks all of them, so its only marked
 * event, the completion of a marked instruction, counts every eligible one.
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "exact-pmu.h"

FIELD(CODE, SELECTOR, 0, 8)
FIELD(CODE, COMBINE, 10, 2)
FIELD(CODE, UNIT, 12, 4)
FIELD(CODE, PMC, 16, 4)             /* 0 means any */
FIELD(CODE, PREFETCHES_TOO, 20, 2)  /* count code and data prefetches too */
FIELD(CODE, SAMPLE_MODE, 24, 2)
FIELD(CODE, ELIGIBLE, 26, 3)
FIELD(CODE, L2L3_SELECT, 40, 5)
FIELD(CODE, SOURCE, 45, 15)

FIELD(MMCRA, SAMPLE_ENABLE, 0, 1)
FIELD(MMCRA, SAMPLE_MODE, 1, 2)
FIELD(MMCRA, ELIGIBLE, 4, 3)

#define CODE_MARKED_COMPLETION 0x400e0
#define CODE_PMC5       0x500fa
#define CODE_PMC6       0x600f4
#define UNIT_L2L3       0x6
#define UNIT_RELOADS    0xc
#define RELOAD_FROM     0x40        /* the first of 16 selectors */

#define STALLS_FOR(events)  .terms = PMU_STALLS_FOR(events)
#define INDIRECT            (BIT(PMU_SRC_JUMP_INDIRECT) | \
                             BIT(PMU_SRC_CALL_INDIRECT))

static const PPCEvent common_events[] = {
    { 0x0001e, "pm_cyc", PMU_EVENT_CYCLES },
    { 0x100f0, "pm_cyc", PMU_EVENT_CYCLES },
    { 0x200f4, "pm_run_cyc", PMU_EVENT_CYCLES, true },
    { CODE_PMC6, "pm_run_cyc", PMU_EVENT_CYCLES, true },
    { 0x00002, "pm_inst_cmpl", PMU_EVENT_INSNS },
    { 0x100fe, "pm_inst_cmpl", PMU_EVENT_INSNS },
    { 0x400fa, "pm_run_inst_cmpl", PMU_EVENT_INSNS, true },
    { CODE_PMC5, "pm_run_inst_cmpl", PMU_EVENT_INSNS, true },
    { 0x100f2, "pm_1plus_ppc_cmpl", PMU_EVENT_INSNS },
    { 0x400f2, "pm_1plus_ppc_disp", PMU_EVENT_INSNS },
    { 0x200f2, "pm_inst_disp", PMU_EVENT_INSNS },
    { 0x4d05e, "pm_br_cmpl", PMU_EVENT_BRANCHES },
    { 0x10068, "pm_br_fin", PMU_EVENT_BRANCHES },
    { 0x200fa, "pm_br_taken_cmpl", PMU_EVENT_TAKEN },

    { 0x400f6, "pm_br_mpred_cmpl", PMU_EVENT_BRANCH_MISSES },
    { 0x100fc, "pm_ld_ref_l1", PMU_REACHED(LOAD, L1) },
    { 0x3e054, "pm_ld_miss_l1", PMU_REACHED(LOAD, L2) },
    { 0x400f0, "pm_ld_miss_l1", PMU_REACHED(LOAD, L2) },
    { 0x300f0, "pm_st_miss_l1", PMU_REACHED(STORE, L2) },
    { 0x4003e, "pm_ld_cmpl", PMU_REACHED(LOAD, L1) },
    { 0x200f0, "pm_st_cmpl", PMU_REACHED(STORE, L1) },
    { 0x200fe, "pm_data_from_l2miss", PMU_REACHED(LOAD, LLC) },
    { 0x300fe, "pm_data_from_l3miss",
      PMU_SERVED(LOAD, MEMORY) | PMU_MODELLED(CONTENDED_LOAD) },
    { 0x300fa, "pm_inst_from_l3miss", PMU_SERVED(FETCH, MEMORY) },
    { 0x400f8, "pm_flush", PMU_EVENT_BRANCH_MISSES },
    /* The model doesn't count by the size of a page. */
    { 0x200f6, "pm_derat_miss", PMU_EVENT_DTLB_MISSES },
    { 0x2c054, "pm_derat_miss_64k", PMU_EVENT_DTLB_MISSES },
    { 0x26880, "pm_l2_st_miss", PMU_REACHED(STORE, LLC) },
    { 0x04080, "pm_inst_from_l1", PMU_SERVED(FETCH, L1) },
    { 0x200fd, "pm_l1_icache_miss", PMU_REACHED(FETCH, L2) },
    { 0x200fc, "pm_l1_icache_miss", PMU_REACHED(FETCH, L2) },
    { 0x300fc, "pm_dtlb_miss", PMU_MODELLED(DTLB_WALK) },
    { 0x400fc, "pm_itlb_miss", PMU_MODELLED(ITLB_WALK) },

    { 0x4d01e, STALLS_FOR(PMU_EVENT_BRANCH_MISSES) },
    { 0x3e052, STALLS_FOR(PMU_SERVED(FETCH, LLC)) },
    { 0x4e010, STALLS_FOR(PMU_SERVED(FETCH, MEMORY)) },

    /* Marked instructions, of the kind that MMCRA makes eligible */
    { CODE_MARKED_COMPLETION, .terms = PMU_NEVER },     /* marking is off */
    { 0x000401e0, "pm_mrk_inst_cmpl", PMU_EVENT_INSNS },
    { 0x040401e0, "pm_mrk_inst_cmpl", PMU_DATA_REACHED(L1) },
    { 0x140401e0, "mem-loads", PMU_REACHED(LOAD, L1) },
    { 0x1c0401e0, "mem-stores", PMU_REACHED(STORE, L1) },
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
    { 0x20016, "pm_st_fin", PMU_REACHED(STORE, L1) },
    { 0x300f6, "pm_l1_dcache_reload_valid", PMU_REACHED(LOAD, L2) },
    { 0x1c042, "pm_data_from_l2", PMU_SERVED(LOAD, L2) },
    { 0x4c046, "pm_data_from_l21_mod", PMU_MODELLED(CONTENDED_LOAD) },
    { 0x2c048, "pm_data_from_lmem", PMU_SERVED(LOAD, MEMORY) },
    { 0x14042, "pm_inst_from_l2", PMU_SERVED(FETCH, L2) },
    { 0x1404e, "pm_inst_from_l2miss", PMU_REACHED(FETCH, LLC) },
    { 0x44042, "pm_inst_from_l3", PMU_SERVED(FETCH, LLC) },
    { 0x24048, "pm_inst_from_lmem", PMU_SERVED(FETCH, MEMORY) },
    { 0x0409c, "pm_br_pred", BIT(PMU_SRC_COND_SKIPPED) |
      BIT(PMU_SRC_COND_TAKEN) | INDIRECT | BIT(PMU_SRC_RETURN) },
    { 0x040a4, "pm_br_pred_ccache", INDIRECT },
    { 0x040a8, "pm_br_pred_lstack", BIT(PMU_SRC_RETURN) },
    { 0x040ac, "pm_br_mpred_ccache", PMU_MODELLED(TARGET_MISS) },
    { 0x048ac, "pm_br_mpred_lstack", PMU_MODELLED(RETURN_MISS) },
    { 0x050a4, "pm_flush_mpred", PMU_EVENT_BRANCH_MISSES },

    { 0x2d01a, .terms = PMU_SUM(PMU_FETCH_WAITS(1)) },
    { 0x2c010, "pm_cmplu_stall_lsu", PMU_MODELLED(BACKEND_STALL) },
    { 0x2c012, STALLS_FOR(PMU_DATA_REACHED(L1)) },
    { 0x1003c, STALLS_FOR(PMU_DATA_SERVED(L2) | PMU_DATA_SERVED(LLC)) },
    { 0x4c01a, STALLS_FOR(PMU_DATA_SERVED(MEMORY) | PMU_EVENT_CONTENDED) },
    { 0x30038, STALLS_FOR(PMU_DATA_SERVED(MEMORY)) },
    { 0x2c018, STALLS_FOR(PMU_EVENT_CONTENDED) },
    { 0x4c012, STALLS_FOR(PMU_EVENT_DTLB_MISSES) },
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
    { 0x40030, "pm_inst_fin", PMU_EVENT_INSNS },
    { 0x1005a, "pm_flush_mpred", PMU_EVENT_BRANCH_MISSES },
    { 0x00340000000c040, "pm_data_from_l2", PMU_SERVED(LOAD, L2) },
    { 0x84040000000c040, "pm_data_from_l21_regent_mod",
      PMU_MODELLED(CONTENDED_LOAD) },
    { 0x94040000000c040, "pm_data_from_lmem", PMU_SERVED(LOAD, MEMORY) },
    { 0x00300000000c040, "pm_inst_from_l2", PMU_SERVED(FETCH, L2) },
    { 0x00380000000c040, "pm_inst_from_l2miss", PMU_REACHED(FETCH, LLC) },
    { 0x10300000000c040, "pm_inst_from_l3", PMU_SERVED(FETCH, LLC) },
    { 0x94100000000c040, "pm_inst_from_lmem", PMU_SERVED(FETCH, MEMORY) },

    { 0x10038, STALLS_FOR(PMU_EVENT_ITLB_MISSES) },
    { 0x2c016, STALLS_FOR(PMU_MODELLED(ITLB_REFILL)) },
    { 0x3000a, STALLS_FOR(PMU_MODELLED(ITLB_WALK)) },
    { 0x2d01a, STALLS_FOR(PMU_REACHED(FETCH, L1)) },
    { 0x10064, STALLS_FOR(PMU_SERVED(FETCH, L2)) },
    { 0x10004, STALLS_FOR(PMU_EVENT_DTLB_MISSES) },
    { 0x4c012, STALLS_FOR(PMU_MODELLED(DTLB_REFILL)) },
    { 0x30016, STALLS_FOR(PMU_MODELLED(DTLB_WALK)) },
    { 0x2c010, STALLS_FOR(PMU_DATA_REACHED(L1)) },
    { 0x4d014, STALLS_FOR(PMU_REACHED(LOAD, L1)) },
    { 0x34054, STALLS_FOR(PMU_SERVED(LOAD, L2) | PMU_SERVED(LOAD, LLC)) },
    { 0x2c018, STALLS_FOR(PMU_SERVED(LOAD, MEMORY) |
                          PMU_MODELLED(CONTENDED_LOAD)) },
    { 0x1e054, STALLS_FOR(PMU_MODELLED(CONTENDED_LOAD)) },
    { 0x1003c, STALLS_FOR(PMU_SERVED(LOAD, L2) | PMU_SERVED(LOAD, LLC)) },
    { 0x30038, STALLS_FOR(PMU_SERVED(LOAD, MEMORY)) },
    { 0x30014, STALLS_FOR(PMU_REACHED(STORE, L1)) },
    { 0x30026, STALLS_FOR(PMU_REACHED(STORE, L2)) },
    { }
};

/*
 * Events that perf's metrics use, but that always count 0: the model has no
 * such cause of stalls, or no such source of cache lines.
 */
static const uint64_t power9_never[] = {
    0x02880, 0x10004, 0x1001c, 0x1002a, 0x1003a, 0x1005a, 0x1005c, 0x10064,
    0x1006a, 0x14046, 0x1404a, 0x1404c, 0x1c046, 0x1c04a, 0x1c04c, 0x1c056,
    0x1e050, 0x1e052, 0x1e056, 0x1e05a, 0x1e05c, 0x24044, 0x24046, 0x2404a,
    0x2405a, 0x2c014, 0x2c016, 0x2c01a, 0x2c01c, 0x2c01e, 0x2c042, 0x2c044,
    0x2c046, 0x2c04a, 0x2d012, 0x2d014, 0x2d016, 0x2d018, 0x2d01c, 0x2d01e,
    0x2e016, 0x2e018, 0x2e01a, 0x2e01c, 0x2e01e, 0x30004, 0x3000a, 0x30014,
    0x30016, 0x30018, 0x30026, 0x30028, 0x3003a, 0x3003c, 0x34046, 0x34048,
    0x3404a, 0x3404c, 0x34056, 0x34058, 0x3405c, 0x3c046, 0x3c048, 0x3c04a,
    0x3c04c, 0x3c05a, 0x3c05c, 0x3d05a, 0x44046, 0x44048, 0x4404c, 0x4405c,
    0x4c010, 0x4c014, 0x4c016, 0x4c01c, 0x4c01e, 0x4c048, 0x4c04c, 0x4d014,
    0x4d016, 0x4d018, 0x4d01a, 0x4d01c, 0x4e012, 0x4e016, 0x4e018, 0x4e01a,
    0
};

static const uint64_t power10_never[] = {
    0x10006, 0x1003a, 0x10058, 0x1c056, 0x1c05a, 0x1d05e, 0x1e050, 0x1e056,
    0x1e05a, 0x20004, 0x20006, 0x2c014, 0x2c01c, 0x2c01e, 0x2c05a, 0x2d018,
    0x2d01c, 0x2e018, 0x2e01a, 0x2e01c, 0x2e01e, 0x30004, 0x30018, 0x30028,
    0x30036, 0x3003a, 0x34056, 0x34058, 0x3c054, 0x3d05c, 0x4003c, 0x4c010,
    0x4c016, 0x4c018, 0x4c01a, 0x4d016, 0x4d018, 0x4d01a, 0x4d01c, 0x4e012,
    0x4e01a, 0x14040000000c040, 0x80040000000c040, 0x88040000000c040,
    0x8c040000000c040, 0x98040000000c040, 0x9c040000000c040, 0xa0040000000c040,
    0xa4040000000c040, 0xa8040000000c040, 0xac040000000c040, 0xc0040000000c040,
    0xc0240000000c040, 0xc4040000000c040, 0xc4240000000c040, 0xc8040000000c040,
    0xcc040000000c040, 0xd4040000000c040, 0xd4100000000c040, 0xd8040000000c040,
    0xdc040000000c040, 0xe0040000000c040, 0xe0240000000c040, 0xe4040000000c040,
    0xe4240000000c040, 0xe8040000000c040, 0xec040000000c040, 0xf4040000000c040,
    0xf4100000000c040, 0xf8040000000c040, 0xfc040000000c040,
    0
};

static const PPCEvent never = { .terms = PMU_NEVER };

static bool is_power10(const CPUPPCState *env)
{
    return env->insns_flags2 & PPC2_ISA310;
}

static uint64_t marking_of(uint64_t mmcra)
{
    uint64_t code = FIELD_DP64(CODE_MARKED, CODE, SAMPLE_MODE,
                               FIELD_EX64(mmcra, MMCRA, SAMPLE_MODE));

    code = FIELD_DP64(code, CODE, ELIGIBLE, FIELD_EX64(mmcra, MMCRA, ELIGIBLE));
    return FIELD_EX64(mmcra, MMCRA, SAMPLE_ENABLE) ? code : 0;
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

    /* All counters share these two fields, which affect only some events. */
    if (unit == UNIT_RELOADS && (selector & 0xf0) == RELOAD_FROM) {
        code = FIELD_DP64(code, CODE, PREFETCHES_TOO, extract64(mmcr1, 46, 2));
    }
    if (unit == UNIT_L2L3 && is_power10(env)) {
        code = FIELD_DP64(code, CODE, L2L3_SELECT,
                          extract64(env->spr[SPR_POWER_MMCR2], 3, 5));
    }
    return code == CODE_MARKED_COMPLETION
           ? code | marking_of(env->spr[SPR_POWER_MMCRA]) : code;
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

static bool is_listed(const uint64_t *codes, uint64_t code)
{
    while (*codes && *codes != code && *codes != on_any_pmc(code)) {
        codes++;
    }
    return *codes;
}

const PPCEvent *exact_pmu_find_event(const CPUPPCState *env, uint64_t code)
{
    static const PPCEvent unknown;
    bool is_p10 = is_power10(env);
    const PPCEvent *event;

    if (!on_any_pmc(code)) {
        return NULL;
    }
    event = find_in(common_events, code) ?:
            find_in(is_p10 ? power10_events : power9_events, code);
    if (event) {
        return event;
    }
    return is_listed(is_p10 ? power10_never : power9_never, code) ? &never
                                                                  : &unknown;
}
