/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The code that the counting engine adds to translated blocks.
 */

#include "qemu/osdep.h"
#include "accel/pmu/translate.h"
#include "accel/tcg/getpc.h"
#include "exec/helper-proto-common.h"
#include "exec/helper-gen-common.h"
#include "tcg/tcg-op-common.h"
#include "internal.h"

/* env directly follows CPUState. */
#define FROM_ENV(offset)  ((intptr_t)(offset) - (intptr_t)sizeof(CPUState))
#define CPU_FIELD(field)  FROM_ENV(offsetof(CPUState, field))

static bool block_has(const DisasContextBase *db, uint32_t cflags)
{
    return tb_cflags(db->tb) & cflags;
}

static intptr_t cell_of(const DisasContextBase *db, PMUSource source)
{
    return FROM_ENV(pmu_cell_offset(source, db->tb->pmu_level));
}

static TCGv_i32 gen_load(intptr_t offset)
{
    TCGv_i32 value = tcg_temp_new_i32();

    tcg_gen_ld_i32(value, tcg_env, offset);
    return value;
}

static TCGv_i32 gen_take(intptr_t countdown, int32_t n)
{
    TCGv_i32 left = gen_load(countdown);

    tcg_gen_subi_i32(left, left, n);
    tcg_gen_st_i32(left, tcg_env, countdown);
    return left;
}

/*
 * Leave a countdown's sign for the next block's entry to test, which spares
 * the edge a branch. The trip word was not negative when this block started,
 * so the block's first countdown can simply overwrite it.
 */
static void gen_trip(TCGv_i32 left, bool first)
{
    if (!first) {
        tcg_gen_or_i32(left, left, gen_load(CPU_FIELD(neg.pmu.trip)));
    }
    tcg_gen_st_i32(left, tcg_env, CPU_FIELD(neg.pmu.trip));
}

TCGOp *pmu_gen_block_start(DisasContextBase *db, TCGv_i32 *exit)
{
    CPUState *cpu = tcg_ctx->cpu;
    TCGv_i32 budget;
    TCGOp *charge;

    if (!block_has(db, CF_PMU_COUNT)) {
        return NULL;
    }
    db->tb->pmu_level = cpu->pmu.engine->target->level(cpu);

    /* Stored before the test; pmu_engine_block_refused() gives it back. */
    budget = gen_load(cell_of(db, PMU_SRC_INSN));
    tcg_gen_sub_i32(budget, budget, tcg_constant_i32(0));
    charge = tcg_last_op();
    tcg_gen_st_i32(budget, tcg_env, cell_of(db, PMU_SRC_INSN));

    if (!block_has(db, CF_NOIRQ)) {
        tcg_gen_or_i32(budget, budget, *exit);
        if (block_has(db, CF_PMU_BRANCH | CF_PMU_LOG)) {
            tcg_gen_or_i32(budget, budget, gen_load(CPU_FIELD(neg.pmu.trip)));
        }
        *exit = budget;
    }
    return charge;
}

void pmu_gen_block_end(DisasContextBase *db, TCGOp *charge)
{
    if (charge) {
        tcg_set_insn_param(charge, 2,
                           tcgv_i32_arg(tcg_constant_i32(db->num_insns)));
    }
}

void pmu_gen_branch(DisasContextBase *db, PMUSource source)
{
    if (block_has(db, CF_PMU_BRANCH)) {
        gen_trip(gen_take(cell_of(db, source), 1), true);
    }
}

void pmu_gen_log_branch(DisasContextBase *db, PMUSource source, uint16_t tag,
                        TCGv_i64 from, TCGv_i64 to)
{
    PMUBranch record = {
        .source = source, .level = db->tb->pmu_level, .tag = tag,
    };
    TCGv_ptr slot, below;
    TCGv_i32 left, negated;

    if (!pmu_logs_branches(db)) {
        return;
    }

    left = gen_load(CPU_FIELD(pmu.log_left));
    negated = tcg_temp_new_i32();
    slot = tcg_temp_new_ptr();
    below = tcg_temp_new_ptr();
    tcg_gen_ld_ptr(slot, tcg_env, CPU_FIELD(pmu.log_last));
    tcg_gen_neg_i32(negated, left);
    tcg_gen_ext_i32_ptr(below, negated);
    tcg_gen_add_ptr(slot, slot, below);

    tcg_gen_st_i64(from, slot, offsetof(PMUBranch, from));
    tcg_gen_st_i64(to, slot, offsetof(PMUBranch, to));
    /* The three small fields in one store. */
    tcg_gen_st_i32(tcg_constant_i32(ldl_he_p((void *)&record +
                                             offsetof(PMUBranch, source))),
                   slot, offsetof(PMUBranch, source));

    tcg_gen_subi_i32(left, left, sizeof(PMUBranch));
    tcg_gen_st_i32(left, tcg_env, CPU_FIELD(pmu.log_left));
    gen_trip(left, !block_has(db, CF_PMU_BRANCH));
}

void HELPER(pmu_refund)(CPUArchState *env)
{
    pmu_engine_refund(env_cpu(env), GETPC());
}

void pmu_gen_refund(DisasContextBase *db)
{
    if (block_has(db, CF_PMU_COUNT)) {
        gen_helper_pmu_refund(tcg_env);
    }
}

void pmu_gen_repeat(DisasContextBase *db, TCGLabel *reenter)
{
    TCGLabel *within_budget;
    TCGv_i32 left;

    if (!block_has(db, CF_PMU_COUNT)) {
        return;
    }

    within_budget = gen_new_label();
    left = gen_take(cell_of(db, PMU_SRC_EXTRA_CYCLE), 1);
    tcg_gen_brcondi_i32(TCG_COND_GE, left, 0, within_budget);
    /* Not every block tests the trip word, so request an exit as well. */
    gen_trip(left, true);
    tcg_gen_st16_i32(tcg_constant_i32(-1), tcg_env,
                     CPU_FIELD(neg.icount_decr.u16.high));
    if (reenter) {
        tcg_gen_br(reenter);
    }
    gen_set_label(within_budget);
}

void pmu_gen_reenter(DisasContextBase *db)
{
    if (block_has(db, CF_PMU_COUNT)) {
        gen_take(cell_of(db, PMU_SRC_INSN), -1);
    }
}
