/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What POWER's translator does for the counting engine.
 */

typedef void SPRWriteFn(DisasContext *ctx, int sprn, int gprn);

/* Count the taken edge of a b, bc, bclr, bcctr or bctar. */
static void gen_pmu_branch_taken(DisasContext *ctx, bool conditional,
                                 bool indirect, bool through_lr)
{
    PMUSource source;

    if (conditional) {
        source = PMU_SRC_COND_TAKEN;
    } else if (LK(ctx->opcode)) {
        source = indirect ? PMU_SRC_CALL_INDIRECT : PMU_SRC_CALL;
    } else if (through_lr) {
        source = PMU_SRC_RETURN;
    } else {
        source = indirect ? PMU_SRC_JUMP_INDIRECT : PMU_SRC_JUMP;
    }
    pmu_gen_branch(&ctx->base, source);
}

#if defined(TARGET_PPC64) && !defined(CONFIG_USER_ONLY)

static bool is_pmc(int sprn)
{
    switch (sprn) {
    case SPR_POWER_PMC1 ... SPR_POWER_PMC6:
    case SPR_POWER_UPMC1 ... SPR_POWER_UPMC6:
        return true;
    default:
        return false;
    }
}

static bool controls_pmu(int sprn)
{
    switch (sprn) {
    case SPR_CTRL:
    case SPR_POWER_MMCR0:
    case SPR_POWER_MMCR1:
    case SPR_POWER_MMCR2:
    case SPR_POWER_UMMCR0:
    case SPR_POWER_UMMCR1:
    case SPR_POWER_UMMCR2:
    case SPR_BESCR:
    case SPR_BESCRS:
    case SPR_BESCRSU:
    case SPR_BESCRR:
    case SPR_BESCRRU:
        return true;
    default:
        return is_pmc(sprn);
    }
}

/* All CPUs of a machine are configured alike, so they can share blocks. */
static PowerPCCPU *translated_cpu(void)
{
    return POWERPC_CPU(tcg_ctx->cpu);
}

static void gen_pmu_before_mfspr(DisasContext *ctx, int sprn)
{
    if (translated_cpu()->exact_pmu && is_pmc(sprn)) {
        translator_io_start(&ctx->base);
        gen_helper_exact_pmu_save(tcg_env);
    }
}

static void gen_pmu_mtspr(DisasContext *ctx, SPRWriteFn *write, int sprn,
                          int gprn)
{
    if (translated_cpu()->monitor && sprn == SPR_LDBAR) {
        /* Per thread, even where the threads share a partition. */
        translator_io_start(&ctx->base);
        gen_helper_store_ldbar(tcg_env, cpu_gpr[gprn]);
    } else if (translated_cpu()->exact_pmu && controls_pmu(sprn)) {
        gen_helper_exact_pmu_save(tcg_env);
        write(ctx, sprn, gprn);
        if (ctx->base.is_jmp != DISAS_NORETURN) {
            gen_update_nip(ctx, ctx->base.pc_next);
            gen_helper_exact_pmu_load(tcg_env);
            ctx->base.is_jmp = DISAS_EXIT_UPDATE;
        }
    } else {
        write(ctx, sprn, gprn);
    }
}

#else

static void gen_pmu_before_mfspr(DisasContext *ctx, int sprn)
{
}

static void gen_pmu_mtspr(DisasContext *ctx, SPRWriteFn *write, int sprn,
                          int gprn)
{
    write(ctx, sprn, gprn);
}

#endif
