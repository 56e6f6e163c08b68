/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * LoongArch translation routines for the performance counters.
 */

static void gen_pmu_branch(DisasContext *ctx, PMUSource source,
                           target_long offset)
{
    pmu_gen_direct_branch(&ctx->base, source, ctx->base.pc_next,
                          ctx->base.pc_next + offset);
}

static void gen_pmu_jirl(DisasContext *ctx, const arg_jirl *a)
{
    const int ra = 1;
    PMUSource source = a->rd ? PMU_SRC_CALL_INDIRECT :
                       a->rj == ra ? PMU_SRC_RETURN : PMU_SRC_JUMP_INDIRECT;

    pmu_gen_indirect_branch(&ctx->base, source, ctx->base.pc_next, cpu_pc);
}

#ifndef CONFIG_USER_ONLY
/* Returns false if @csr is not the PMU's. A read has a @mask of 0. */
static bool gen_pmu_csr(DisasContext *ctx, unsigned csr, int rd, TCGv mask)
{
    TCGv old;

    if (csr < LOONGARCH_CSR_PERF_FIRST || csr > LOONGARCH_CSR_PERF_LAST) {
        return false;
    }

    /* End the block, so that no later instruction has been counted yet. */
    translator_io_start(&ctx->base);
    old = tcg_temp_new();
    gen_helper_csrxchg_pmu(old, tcg_env, tcg_constant_i32(csr),
                           gpr_src(ctx, rd, EXT_NONE), mask);
    gen_set_gpr(rd, old, EXT_NONE);
    return true;
}
#endif
