/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The code that the counting engine adds to the entry and exits of a block.
 */

#include "qemu/osdep.h"
#include "accel/tcg/getpc.h"
#include "accel/tcg/tb-dispatch.h"
#include "gen-internal.h"
#include "tcg/tcg-internal.h"

static TCGv_i32 gen_load(intptr_t offset)
{
    TCGv_i32 value = tcg_temp_new_i32();

    tcg_gen_ld_i32(value, tcg_env, offset);
    return value;
}

/* The logs' write pointers as a block starts; NULL for a log it doesn't use. */
typedef struct PMULogPointers {
    TCGv_ptr access, branch, entry;
} PMULogPointers;

/* The state of the block that this thread is translating. */
static __thread bool is_journalled;
static __thread PMULogPointers logs_at_entry;
static __thread TCGOp *records_op;  /* subtracts the accesses that it logs */
static __thread TCGv_i32 origin;    /* in its place beside the small fields */

void pmu_gen_new_origin(void)
{
    if (is_journalled) {
        origin = tcg_temp_new_i32();
        tcg_gen_trunc_ptr_i32(origin,
                              gen_load_pointer(CPU_FIELD(pmu.next_entry)));
        tcg_gen_deposit_z_i32(origin, origin, HOST_BIG_ENDIAN ? 0 : 16, 16);
    }
}

void pmu_gen_small_fields(TCGv_ptr slot, const void *record, size_t origin_at)
{
    size_t offset = origin_at - sizeof(uint16_t);
    TCGv_i32 word = tcg_temp_ebb_new_i32();

    tcg_gen_addi_i32(word, origin, ldl_he_p(record + offset));
    tcg_gen_st_i32(word, slot, offset);
    tcg_temp_free_i32(word);
}

static PMULogPointers gen_load_logs(void)
{
    PMULogPointers logs = { };

    if (block_has(CF_PMU_MODEL)) {
        logs.access = gen_load_pointer(CPU_FIELD(pmu.next_access));
    }
    if (block_has(CF_PMU_LOG)) {
        logs.branch = gen_load_pointer(CPU_FIELD(pmu.next_branch));
    }
    if (is_journalled) {
        logs.entry = gen_load_pointer(CPU_FIELD(pmu.next_entry));
    }
    return logs;
}

/* Make @stop negative if a log is full. */
static void gen_test_full(const PMULogPointers *logs, TCGv_i32 stop)
{
    TCGv_ptr all[] = { logs->access, logs->branch, logs->entry };
    TCGv_i32 bits = tcg_temp_new_i32(), low = tcg_temp_new_i32();

    tcg_gen_movi_i32(bits, 0);
    for (int i = 0; i < ARRAY_SIZE(all); i++) {
        if (all[i]) {
            tcg_gen_trunc_ptr_i32(low, all[i]);
            tcg_gen_or_i32(bits, bits, low);
        }
    }
    tcg_gen_shli_i32(bits, bits, clz32(PMU_LOG_BYTES));
    tcg_gen_or_i32(stop, stop, bits);
}

/* Generate the computation of pmu_log_room(). */
static TCGv_i32 gen_room(TCGv_ptr next, intptr_t limit)
{
    TCGv_i32 room = gen_load(limit), low = tcg_temp_new_i32();

    tcg_gen_trunc_ptr_i32(low, next);
    tcg_gen_sub_i32(room, room, low);
    return room;
}

/*
 * Make @stop negative if a log is past its limit. Returns the op that subtracts
 * the block's own accesses, whose number is patched in later.
 */
static TCGOp *gen_test_limits(const PMULogPointers *logs, TCGv_i32 stop)
{
    TCGOp *subtraction = NULL;

    if (logs->branch) {
        tcg_gen_or_i32(stop, stop,
                       gen_room(logs->branch, CPU_FIELD(pmu.branch_limit)));
    }
    if (logs->access) {
        TCGv_i32 room = gen_room(logs->access, CPU_FIELD(pmu.access_limit));

        tcg_gen_sub_i32(room, room, tcg_constant_i32(0));
        subtraction = tcg_last_op();
        tcg_gen_or_i32(stop, stop, room);
    }
    return subtraction;
}

/*
 * A PC-relative block may run at other addresses, so read the PC as it starts.
 */
static void gen_read_entry_pc(DisasContextBase *db, CPUState *cpu)
{
    size_t size;
    const void *reg = cpu->pmu.engine->target->pc_register(cpu, &size);
    intptr_t offset = reg - (void *)cpu_env(cpu);
    TCGv_i64 pc = tcg_temp_new_i64();

    if (size == sizeof(uint32_t)) {
        tcg_gen_ld32u_i64(pc, tcg_env, offset);
    } else {
        tcg_gen_ld_i64(pc, tcg_env, offset);
    }
    db->pmu_entry_pc = pc;
    db->pmu_translated_pc = ldn_he_p(reg, size);
}

TCGv_i64 pmu_gen_address(DisasContextBase *db, vaddr pc)
{
    TCGv_i64 address;

    if (!db->pmu_entry_pc) {
        return tcg_constant_i64(pc);
    }
    address = tcg_temp_new_i64();
    tcg_gen_addi_i64(address, db->pmu_entry_pc, pc - db->pmu_translated_pc);
    return address;
}

static void gen_entry_test(TCGv_i32 budget, TCGv_i32 exit)
{
    tcg_gen_or_i32(budget, budget, exit);
    if (block_has(CF_PMU_BRANCH) && block_has(CF_PMU_ALERT)) {
        tcg_gen_or_i32(budget, budget, gen_load(CPU_FIELD(neg.pmu.trip)));
    }
    if (block_has(CF_PMU_ALERT)) {
        records_op = gen_test_limits(&logs_at_entry, budget);
    }
    gen_test_full(&logs_at_entry, budget);
}

TCGOp *pmu_gen_block_start(DisasContextBase *db, TCGv_i32 *exit)
{
    CPUState *cpu = tcg_ctx->cpu;
    TCGv_i32 budget;
    TCGOp *charge;

    db->pmu_near_branch = false;
    db->pmu_entry_pc = NULL;
    records_op = NULL;
    origin = tcg_constant_i32(0);
    is_journalled = pmu_journal_ops && pmu_journal_ops->gen_block_start(db);
    if (!block_has(CF_PMU_COUNT)) {
        return NULL;
    }
    db->tb->pmu_level = cpu->pmu.engine->target->level(cpu);

    /*
     * Store before testing. pmu_engine_block_refused() undoes the subtraction.
     */
    budget = gen_load(cell_of(PMU_SRC_INSN));
    tcg_gen_sub_i32(budget, budget, tcg_constant_i32(0));
    charge = tcg_last_op();
    tcg_gen_st_i32(budget, tcg_env, cell_of(PMU_SRC_INSN));

    logs_at_entry = gen_load_logs();
    if (!block_has(CF_NOIRQ)) {
        gen_entry_test(budget, *exit);
        *exit = budget;
    }
    return charge;
}

void pmu_gen_block_admitted(DisasContextBase *db)
{
    if (block_has(CF_PCREL) && block_has(CF_PMU_MODEL | CF_PMU_LOG)) {
        gen_read_entry_pc(db, tcg_ctx->cpu);
    }
    if (is_journalled) {
        pmu_journal_ops->gen_block_admitted(logs_at_entry.entry);
    }
    pmu_gen_new_origin();
}

void pmu_gen_block_end(DisasContextBase *db, TCGOp *charge)
{
    if (charge) {
        tcg_set_insn_param(charge, 2,
                           tcgv_i32_arg(tcg_constant_i32(db->num_insns)));
        if (records_op) {
            tcg_set_insn_param(records_op, 2, tcgv_i32_arg(tcg_constant_i32(
                db->tb->pmu_records * sizeof(struct qemu_pmu_access))));
        }
        if (is_journalled) {
            pmu_journal_ops->gen_block_end(db);
        }
    }
}

void pmu_gen_branch(DisasContextBase *db, PMUSource source)
{
    TCGv_i32 left;

    db->pmu_near_branch = source != PMU_SRC_FAR;
    if (is_journalled) {
        pmu_journal_ops->gen_branch(source);
    }
    if (!block_has(CF_PMU_BRANCH)) {
        return;
    }
    left = tcg_temp_new_i32();
    gen_take(left, source, 1);
    /*
     * Store the countdown in the trip word, whose sign the next block's entry
     * tests. That spares this edge a branch, and loses nothing, since the word
     * was not negative when this block started. With no alarm near, the
     * instruction budget runs out, and refills the cell, before it can wrap.
     */
    if (block_has(CF_PMU_ALERT)) {
        tcg_gen_st_i32(left, tcg_env, CPU_FIELD(neg.pmu.trip));
    }
}

void pmu_gen_log_branch(DisasContextBase *db, PMUSource source, uint8_t traits,
                        TCGv_i64 from, TCGv_i64 to)
{
    PMUBranch record = {
        .kind = source, .level = db->tb->pmu_level, .traits = traits,
    };
    TCGv_ptr slot;

    if (!pmu_logs_branches(db)) {
        return;
    }
    slot = gen_load_pointer(CPU_FIELD(pmu.next_branch));
    tcg_gen_st_i64(from, slot, offsetof(PMUBranch, from));
    tcg_gen_st_i64(to, slot, offsetof(PMUBranch, to));
    pmu_gen_small_fields(slot, &record, offsetof(PMUBranch, origin));
    if (tcg_ctx->cpu->pmu.engine->target->times_branches &&
        pmu_available(PMU_EVENT_STALLS)) {
        TCGv_ptr accesses = gen_load_pointer(CPU_FIELD(pmu.next_access));

        tcg_gen_st32_i64(gen_bits_of(accesses), slot,
                         offsetof(PMUBranch, stalls));
    }
    gen_commit(CPU_FIELD(pmu.next_branch), slot, sizeof(record));
}

void pmu_gen_direct_branch(DisasContextBase *db, PMUSource source,
                           vaddr from, vaddr to)
{
    pmu_gen_branch(db, source);
    if (pmu_logs_branches(db)) {
        pmu_gen_log_branch(db, source, 0, pmu_gen_address(db, from),
                           pmu_gen_address(db, to));
    }
}

void pmu_gen_indirect_branch(DisasContextBase *db, PMUSource source,
                             vaddr from, TCGv_i64 to)
{
    pmu_gen_branch(db, source);
    if (pmu_logs_branches(db)) {
        pmu_gen_log_branch(db, source, 0, pmu_gen_address(db, from), to);
    }
}

void pmu_gen_lookup_and_goto_ptr(DisasContextBase *db, TCGv_i64 pc)
{
    const PMUEngine *e = tcg_ctx->cpu->pmu.engine;

    if (pc && db->pmu_near_branch && e) {
        tb_gen_inline_dispatch(db, pc, e->target->has_flags_in_cs_base);
    }
    tcg_gen_lookup_and_goto_ptr();
}

void HELPER(pmu_refund)(CPUArchState *env)
{
    pmu_engine_refund(env_cpu(env), GETPC());
}

void pmu_gen_refund(DisasContextBase *db)
{
    if (block_has(CF_PMU_COUNT)) {
        gen_helper_pmu_refund(tcg_env);
    }
}

void pmu_gen_repeat(DisasContextBase *db, TCGLabel *reenter)
{
    TCGLabel *within_budget;
    PMULogPointers logs;
    TCGv_i32 left;

    if (!block_has(CF_PMU_COUNT)) {
        return;
    }

    within_budget = gen_new_label();
    left = tcg_temp_new_i32();
    if (is_journalled) {
        pmu_journal_ops->gen_count(PMU_SRC_EXTRA_CYCLE, 1);
    }
    gen_take(left, PMU_SRC_EXTRA_CYCLE, 1);
    tcg_gen_brcondi_i32(TCG_COND_GE, left, 0, within_budget);
    /* Not every block tests the trip word, so request an exit as well. */
    tcg_gen_st_i32(left, tcg_env, CPU_FIELD(neg.pmu.trip));
    tcg_gen_st16_i32(tcg_constant_i32(-1), tcg_env,
                     CPU_FIELD(neg.icount_decr.u16.high));
    tcg_gen_br(reenter);
    gen_set_label(within_budget);

    logs = gen_load_logs();
    tcg_gen_movi_i32(left, 0);
    gen_test_full(&logs, left);
    if (block_has(CF_PMU_ALERT)) {
        gen_test_limits(&logs, left);
    }
    tcg_gen_brcondi_i32(TCG_COND_LT, left, 0, reenter);
}

void pmu_gen_reenter(DisasContextBase *db)
{
    if (block_has(CF_PMU_COUNT)) {
        gen_take(tcg_temp_new_i32(), PMU_SRC_INSN, -1);
        if (is_journalled) {
            pmu_journal_ops->gen_count(PMU_SRC_INSN, -1);
        }
    }
}
