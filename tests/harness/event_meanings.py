# SPDX-License-Identifier: GPL-2.0-or-later
"""What an event of each name should count over a lap of one-lap.S.

That is under weighted-model.c, where each of the model's events has a weight
of its own. Names are regular expressions, and the first that matches holds.
"""

import random

# In the order of qemu-pmu-plugin.h.
WEIGHTS = random.Random(0).sample(range(1000, 100_000), 31)
FETCH, LOAD, STORE, CODE_PREFETCH, DATA_PREFETCH = range(5)
L1, L2, LLC, MEMORY = range(4)
(ITLB_REFILLS, ITLB_WALKS, DTLB_REFILLS, DTLB_WALKS,
 WRONG_DIRECTIONS, WRONG_TARGETS, WRONG_RETURNS) = WEIGHTS[20:27]
CONTENDED = {LOAD: WEIGHTS[29], STORE: WEIGHTS[30]}
DATA, DEMAND = (LOAD, STORE), (FETCH, LOAD, STORE)
FILLS = *DATA, DATA_PREFETCH

INDIRECT_CALLS, CALLS, JUMPS, CONDITIONAL = 2, 4, 17, 30
RETURNS = INDIRECT_CALLS + CALLS
NEAR = INDIRECT_CALLS + CALLS + JUMPS + CONDITIONAL + RETURNS
INSTRUCTIONS = NEAR + 3 + INDIRECT_CALLS + 2 + CONDITIONAL + 6
MISPREDICTED = WRONG_DIRECTIONS + WRONG_TARGETS + WRONG_RETURNS
STALLS = 0


def served(tier, *kinds):
    return sum(WEIGHTS[4 * kind + tier] for kind in kinds)


def reached(tier, *kinds):
    return (sum(served(lower, *kinds) for lower in range(tier, MEMORY + 1)) +
            sum(CONTENDED.get(kind, 0) for kind in kinds if tier < MEMORY))


# Where Linux gives one of these names a narrower or a wider event, the CPU's
# own table says so, as does docs/model.md.
GENERIC = {
    '(cpu-|ref-|bus-)?cycles|instructions': INSTRUCTIONS,
    'branches|branch-instructions|branch-loads': NEAR,
    'branch(-load)?-misses': MISPREDICTED,
    '(stalled|idle)-cycles-(front|back)end': STALLS,
    'l1-dcache-(load|store)s|dtlb-(load|store)s|cache-references':
        reached(L1, *DATA),
    'l1-dcache-(load|store)-misses|cache-misses': reached(L2, *DATA),
    'l1-dcache-prefetches': reached(L1, DATA_PREFETCH),
    'l1-dcache-prefetch-misses': reached(L2, DATA_PREFETCH),
    'l1-icache-loads|itlb-loads': reached(L1, FETCH),
    'l1-icache-load-misses': reached(L2, FETCH),
    'l1-icache-prefetches': reached(L1, CODE_PREFETCH),
    'dtlb-(load|store)-misses': DTLB_REFILLS + DTLB_WALKS,
    'itlb-load-misses': ITLB_REFILLS + ITLB_WALKS,
}

LOONGARCH = {
    'llc-(load|store)s': reached(LLC, *DEMAND),
    'llc-(load|store)-misses': reached(MEMORY, *DEMAND),
}
# The stock driver asks the hardware for cycles. The bundled one refuses these.
LOONGARCH_DRIVERS_DEFECT = {
    'itlb-loads|(dtlb|l1-icache|llc)-prefetch(es|-misses)': INSTRUCTIONS,
}

ARM = {
    '(cpu|bus)_cycles|(inst|op)_(retired|spec)': INSTRUCTIONS,
    'br_retired|br_pred': NEAR,
    'pc_write_retired': NEAR - 1,
    'br_immed_(retired|spec)': CALLS + JUMPS + CONDITIONAL,
    'br_return_(retired|spec)': RETURNS,
    'br_indirect_spec': INDIRECT_CALLS + RETURNS,
    'br_mis_pred(_retired)?': MISPREDICTED,
    # User mode does neither.
    'exc_return|sw_incr': 0,
    'stall(_frontend|_backend)?': STALLS,
    'stall_slot_frontend': MISPREDICTED,
    'stall_slot_backend': 3 * MISPREDICTED,
    'stall_slot': 4 * MISPREDICTED,
    'ld_(retired|spec)|(l1d_cache|mem_access)_rd': reached(L1, LOAD),
    'st_(retired|spec)|(l1d_cache|mem_access)_wr': reached(L1, STORE),
    'l1d_cache_refill_rd': reached(L2, LOAD),
    'l1d_cache_refill_wr': reached(L2, STORE),
    'l1d_cache|l1d_tlb|mem_access|ldst_spec': reached(L1, *DATA),
    'l1d_cache_refill': reached(L2, *DATA),
    'l1i_cache|l1i_tlb': reached(L1, FETCH),
    'l1i_cache_refill': reached(L2, FETCH),
    'l2d_cache': reached(L2, *DEMAND),
    'l2d_cache_refill|ll_cache|l3d_cache': reached(LLC, *DEMAND),
    'll_cache_miss|l3d_cache_refill': reached(MEMORY, *DEMAND),
    'll_cache_rd|llc-loads': reached(LLC, LOAD),
    'll_cache_miss_rd|llc-load-misses': reached(MEMORY, LOAD),
    'l1d_tlb_refill': DTLB_REFILLS + DTLB_WALKS,
    'l1i_tlb_refill': ITLB_REFILLS + ITLB_WALKS,
    'l2d_tlb': DTLB_REFILLS + DTLB_WALKS + ITLB_REFILLS + ITLB_WALKS,
    'l2d_tlb_refill': DTLB_WALKS + ITLB_WALKS,
    'dtlb_walk': DTLB_WALKS,
    'itlb_walk': ITLB_WALKS,
}

POWER = {
    'pm_(run_)?(cyc|inst_cmpl)': INSTRUCTIONS,
    'pm_1plus_ppc_(cmpl|disp)|pm_(mrk_inst_cmpl|inst_disp|inst_fin)':
        INSTRUCTIONS,
    'pm_br_cmpl|pm_bru?_fin': NEAR,
    'pm_br_taken_cmpl': NEAR - 1,
    'pm_br_mpred_cmpl|pm_flush(_mpred)?': MISPREDICTED,
    'pm_suspended': 0,
    'pm_ld_(ref_l1|cmpl)|l1-dcache-loads|cache-references|mem-loads':
        reached(L1, LOAD),
    'pm_st_(cmpl|fin)|mem-stores': reached(L1, STORE),
    'pm_ld(_demand)?_miss_l1(_fin)?|l1-dcache-load-misses|cache-misses':
        reached(L2, LOAD),
    'pm_st_miss_l1|pm_l2_st|l1-dcache-store-misses|llc-stores':
        reached(L2, STORE),
    'pm_l2_st_miss|llc-store-misses': reached(LLC, STORE),
    'pm_data_from_l3|llc-loads': served(LLC, LOAD),
    'pm_data_from_l3miss|llc-load-misses':
        served(MEMORY, LOAD) + CONTENDED[LOAD],
    'pm_l1_dcache_reload_valid': reached(L2, LOAD),
    'pm_data_from_l2': served(L2, LOAD),
    'pm_data_from_l2miss': reached(LLC, LOAD),
    'pm_data_from_l21(_regent)?_mod': CONTENDED[LOAD],
    'pm_data_from_lmem': served(MEMORY, LOAD),
    'pm_inst_from_l2': served(L2, FETCH),
    'pm_inst_from_l2miss': reached(LLC, FETCH),
    'pm_inst_from_l3': served(LLC, FETCH),
    'pm_inst_from_(l3miss|lmem)': served(MEMORY, FETCH),
    'pm_(lsu_)?derat_miss(_64k)?': DTLB_REFILLS + DTLB_WALKS,
    'pm_inst_from_l1|l1-icache-loads': served(L1, FETCH),
    'pm_l1_icache_miss|pm_l1_demand_write|pm_inst_from_l1miss':
        reached(L2, FETCH),
    'pm_l1_pref|pm_ld_prefetch_cache_line_miss|l1-dcache-prefetches':
        reached(L2, DATA_PREFETCH),
    'pm_dtlb_miss|dtlb-load-misses': DTLB_WALKS,
    'pm_itlb_miss|itlb-load-misses': ITLB_WALKS,
}
# These may count 0 without a warning: no other stall or source exists here.
POWER_NEVER = (r'pm_(cmplu?_stall|(disp|exec|issue)_stall|ict_noslot|ntc_fin|'
               r'ntc_issue_held|flush_disp|(data|inst)_from|derat_miss)\w*')
POWER9 = {
    **POWER,
    'pm_br_pred': CONDITIONAL + INDIRECT_CALLS + RETURNS,
    'pm_br_pred_ccache': INDIRECT_CALLS,
    'pm_br_pred_lstack': RETURNS,
    'pm_br_mpred_ccache': WRONG_TARGETS,
    'pm_br_mpred_lstack': WRONG_RETURNS,
    'pm_ic_pref_write|l1-icache-prefetches': reached(L2, CODE_PREFETCH),
    'llc-prefetches': reached(LLC, DATA_PREFETCH),
    POWER_NEVER: 0,
}
POWER10 = {
    **POWER,
    'llc-prefetches': reached(MEMORY, DATA_PREFETCH),
    POWER_NEVER: 0,
}

# The system call is a branch here.
AMD = {
    'branches|branch-instructions|branch-loads|ex_ret_brn': NEAR + 1,
    'dtlb-load-misses': DTLB_WALKS,
    'itlb-load-misses': ITLB_WALKS,
}
BEFORE_ZEN = {
    **AMD,
    'cache-references|llc-loads': reached(L2, *DEMAND),
    'cache-misses|llc-load-misses': reached(LLC, *DEMAND),
    'llc-stores': reached(L2, STORE),
    'node-loads': reached(MEMORY, *DEMAND),
    'node-load-misses': 0,
}
# Pages of every size count as small ones, and all cores are in one complex.
ZEN = {
    **AMD,
    r'ls_not_halted_\S+|ex_ret_(instr|c?ops)|uops_retired': INSTRUCTIONS,
    'ex_ret_brn_tkn': NEAR,
    'ex_ret_brn_far': 1,
    'ex_ret_near_ret': RETURNS,
    'ex_ret_cond': CONDITIONAL,
    'ex_ret_ind_brch_instr': INDIRECT_CALLS,
    'ex_ret_uncond_brnch_instr': NEAR + 1 - CONDITIONAL,
    'ex_ret_brn_misp': MISPREDICTED,
    'ex_ret_near_ret_mispred': WRONG_RETURNS,
    'ex_ret_brn_ind_misp': WRONG_TARGETS,
    # The host decides how many ticks fall into the lap.
    'ls_int_taken': range(INSTRUCTIONS // 4),
    'de_op_queue_empty|ic_fetch_stall.ic_stall_(dq_empty|back_pressure)':
        STALLS,
    r'de_src_op_disp.(decoder|all)|de_dis_uops_from_decoder(.decoder.*)?'
    '|macro_ops_dispatched|uops_dispatched': INSTRUCTIONS,
    'de_no_dispatch_per_slot.backend_stalls|ex_no_retire.not_complete':
        5 * INSTRUCTIONS,
    'de_no_dispatch_per_slot.(no_ops_from_frontend|smt_contention)'
    '|ex_no_retire.load_not_complete|ex_ret_ucode_ops'
    '|resyncs_or_nc_redirects': 0,

    'ls_dispatch.ld_dispatch': reached(L1, LOAD),
    'ls_dispatch.store_dispatch': reached(L1, STORE),
    '(ls|all)_(dc|data_cache)_accesses|ls_dispatch.all': reached(L1, *DATA),
    'ic_fw32|ic_tag_hit_miss.all.*': reached(L1, FETCH),
    'ic_tag_hit_miss.*_hit': served(L1, FETCH),
    'ic_fw32_miss|ic_tag_hit_miss.*_miss|l2_request_g1.cacheable_ic_read'
    '|l2_cache_req_stat.ic_access_in_l2|l2_cache_accesses_from_ic_misses':
        reached(L2, FETCH),
    'ic_cache_fill_l2|l2_cache_req_stat.ic_(fill_hit_s|hit_in_l2)'
    '|l2_cache_hits_from_ic_misses': served(L2, FETCH),
    'ic_cache_fill_sys|l2_cache_req_stat.ic_fill_miss'
    '|l2_cache_misses_from_ic_miss': reached(LLC, FETCH),

    'ls_dmnd_fills_from_sys.local_l2|l2_cache_req_stat.dc_hit_in_l2'
    '|l2_cache_hits_from_dc_misses': served(L2, *DATA),
    'ls_dmnd_fills_from_sys.local_ccx':
        reached(LLC, *DATA) - served(MEMORY, *DATA),
    'ls_any_fills_from_sys.local_l2': served(L2, *FILLS),
    'ls_any_fills_from_sys.local_ccx':
        reached(LLC, *FILLS) - served(MEMORY, *FILLS),
    'ls_any_fills_from_sys.local_all':
        reached(L2, *FILLS) - served(MEMORY, *FILLS),
    'ls_any_fills_from_sys.(all_)?dram_io(_near|_all)?':
        served(MEMORY, *FILLS),
    'ls_any_fills_from_sys.all': reached(L2, *FILLS),
    'ls_(any|dmnd)_fills_from_sys.((near|far|remote)_cache|.*far(_all)?)': 0,
    'l2_pf_hit_l2(.all|.l2_next_line)?|l2_cache_hits_from_l2_hwpf':
        served(L2, DATA_PREFETCH),
    'l2_pf_miss_l2_hit_l3(.all|.l2_next_line)?': served(LLC, DATA_PREFETCH),
    'l2_pf_miss_l2_l3(.all|.l2_next_line)?': served(MEMORY, DATA_PREFETCH),
    'ls_dmnd_fills_from_sys.dram_io_near': served(MEMORY, *DATA),
    'ls_dmnd_fills_from_sys.all|l2_request_g1.all_dc'
    '|l2_cache_req_stat.dc_access_in_l2|l2_cache_accesses_from_dc_misses':
        reached(L2, *DATA),
    'ls_hw_pf_dc_fills.local_l2': served(L2, DATA_PREFETCH),
    'ls_hw_pf_dc_fills.local_ccx': served(LLC, DATA_PREFETCH),
    'ls_hw_pf_dc_fills.dram_io_near': served(MEMORY, DATA_PREFETCH),
    'ls_hw_pf_dc_fills.all|l2_request_g1.l2_hw_pf|l1-dcache-prefetches':
        reached(L2, DATA_PREFETCH),

    'l2_request_g1.rd_blk_l': reached(L2, LOAD),
    'l2_request_g1.rd_blk_x': reached(L2, STORE),
    'l2_request_g1.all_no_prefetch|l2_cache_req_stat.all':
        reached(L2, *DEMAND),
    'l2_request_g1.all|cache-references':
        reached(L2, *DEMAND, DATA_PREFETCH),
    'l2_cache_req_stat.ls_rd_blk_l_hit_x': served(L2, LOAD),
    'l2_cache_req_stat.ls_rd_blk_x': served(L2, STORE),
    'l2_cache_req_stat.ic_dc_hit_in_l2': served(L2, *DEMAND),
    'l2_cache_req_stat.ls_rd_blk_c|l2_cache_misses_from_dc_misses':
        reached(LLC, *DATA),
    'l2_cache_req_stat.ic_dc_miss_in_l2|cache-misses': reached(LLC, *DEMAND),

    # User mode makes none.
    'ls_tlb_flush.all|all_tlbs_flushed': 0,
    'ls_l1_d_tlb_miss.tlb_reload_4k_l2_hit': DTLB_REFILLS,
    'ls_l1_d_tlb_miss.(tlb_reload_4k|all)_l2_miss|l2_dtlb_misses': DTLB_WALKS,
    'ls_l1_d_tlb_miss.all|l1_dtlb_misses|dtlb-loads':
        DTLB_REFILLS + DTLB_WALKS,
    'bp_l1_tlb_miss_l2(_tlb)?_hit|itlb-loads': ITLB_REFILLS,
    'bp_l1_tlb_miss_l2_tlb_miss.(if4k|all)|l2_itlb_misses': ITLB_WALKS,
}
