/* SPDX-License-Identifier: GPL-2.0-or-later */
/* POWER translation routines for the counting engine */

#include "pmu-engine.h"

typedef void SPRWriteFn(DisasContext *ctx, int sprn, int gprn);

/*
 * Uncount an instruction that raises an exception, unless it is a system call.
 */
static void gen_pmu_exception(DisasContext *ctx, uint32_t excp)
{
    if (excp != POWERPC_EXCP_SYSCALL) {
        pmu_gen_refund(&ctx->base);
    }
}

static void gen_pmu_skipped_branch(DisasContext *ctx)
{
    pmu_gen_direct_branch(&ctx->base, PMU_SRC_COND_SKIPPED, ctx->cia,
                          ctx->base.pc_next);
}

static uint8_t branch_traits(DisasContext *ctx, bool conditional)
{
    return (LK(ctx->opcode) ? PPC_BRANCH_LINKS : 0) |
           (conditional ? PPC_BRANCH_CONDITIONAL : 0);
}

/* The taken edge of a b or bc, which has @displacement. */
static void gen_pmu_direct_branch(DisasContext *ctx, bool conditional,
                                  target_long displacement)
{
    PMUSource source = conditional ? PMU_SRC_COND_TAKEN :
                       LK(ctx->opcode) ? PMU_SRC_CALL : PMU_SRC_JUMP;
    target_ulong to = (AA(ctx->opcode) ? 0 : ctx->cia) + displacement;

    pmu_gen_branch(&ctx->base, source);
    pmu_gen_log_branch(&ctx->base, source, branch_traits(ctx, conditional),
                       tcg_constant_i64(ctx->cia), tcg_constant_i64(to));
}

/* The taken edge of a bclr, bcctr or bctar, once it has set the PC. */
static void gen_pmu_indirect_branch(DisasContext *ctx, bool conditional,
                                    bool through_lr)
{
    PMUSource source = conditional ? PMU_SRC_COND_TAKEN :
                       LK(ctx->opcode) ? PMU_SRC_CALL_INDIRECT :
                       through_lr ? PMU_SRC_RETURN : PMU_SRC_JUMP_INDIRECT;
    TCGv_i64 to = tcg_temp_new_i64();

    tcg_gen_extu_tl_i64(to, cpu_nip);
    pmu_gen_branch(&ctx->base, source);
    pmu_gen_log_branch(&ctx->base, source,
                       branch_traits(ctx, conditional) | PPC_BRANCH_INDIRECT,
                       tcg_constant_i64(ctx->cia), to);
}

static void gen_pmu_lookup_and_goto_ptr(DisasContext *ctx)
{
    TCGv_i64 pc = NULL;

#ifdef TARGET_PPC64
    pc = cpu_nip;
#endif
    pmu_gen_lookup_and_goto_ptr(&ctx->base, pc);
}

#if defined(TARGET_PPC64) && !defined(CONFIG_USER_ONLY)

static bool is_pmc(int sprn)
{
    return (sprn >= SPR_POWER_PMC1 && sprn <= SPR_POWER_PMC6) ||
           (sprn >= SPR_POWER_UPMC1 && sprn <= SPR_POWER_UPMC6);
}

/*
 * These SPRs set or clear bits of BESCR, and read as BESCR. QEMU's own handlers
 * treat them as plain registers.
 */
static bool is_bescr_alias(int sprn)
{
    return sprn >= SPR_BESCRS && sprn <= SPR_BESCRRU;
}

static void gen_fill_bescr_aliases(TCGv value)
{
    gen_store_spr(SPR_BESCRS, value);
    gen_store_spr(SPR_BESCRR, value);
}

static void gen_write_bescr_alias(DisasContext *ctx, SPRWriteFn *write,
                                  int sprn, int gprn)
{
    TCGv bescr = tcg_temp_new(), bits = tcg_temp_new();

    gen_fill_bescr_aliases(tcg_constant_tl(0));
    write(ctx, sprn, gprn);
    gen_load_spr(bescr, SPR_BESCR);
    gen_load_spr(bits, SPR_BESCRS);
    tcg_gen_or_tl(bescr, bescr, bits);
    gen_load_spr(bits, SPR_BESCRR);
    tcg_gen_andc_tl(bescr, bescr, bits);
    gen_store_spr(SPR_BESCR, bescr);
}

static bool controls_pmu(int sprn)
{
    switch (sprn) {
    case SPR_CTRL:
    case SPR_POWER_MMCR0:
    case SPR_POWER_MMCR1:
    case SPR_POWER_MMCR2:
    case SPR_POWER_MMCR3:
    case SPR_POWER_MMCRA:
    case SPR_POWER_UMMCR0:
    case SPR_POWER_UMMCR1:
    case SPR_POWER_UMMCR2:
    case SPR_BESCR:
        return true;
    default:
        return is_pmc(sprn) || is_bescr_alias(sprn);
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
    } else if (translated_cpu()->exact_pmu && is_bescr_alias(sprn)) {
        TCGv bescr = tcg_temp_new();

        gen_load_spr(bescr, SPR_BESCR);
        gen_fill_bescr_aliases(bescr);
    }
}

static void gen_pmu_mtspr(DisasContext *ctx, SPRWriteFn *write, int sprn,
                          int gprn)
{
    if (translated_cpu()->monitor && sprn == SPR_LDBAR) {
        /* LDBAR is per thread, even where the threads share a partition. */
        translator_io_start(&ctx->base);
        gen_helper_store_ldbar(tcg_env, cpu_gpr[gprn]);
    } else if (translated_cpu()->exact_pmu && controls_pmu(sprn)) {
        gen_helper_exact_pmu_save(tcg_env);
        if (is_bescr_alias(sprn)) {
            gen_write_bescr_alias(ctx, write, sprn, gprn);
        } else {
            write(ctx, sprn, gprn);
        }
        if (ctx->base.is_jmp != DISAS_NORETURN) {
            gen_update_nip(ctx, ctx->base.pc_next);
            gen_helper_exact_pmu_load(tcg_env);
            ctx->base.is_jmp = DISAS_EXIT_UPDATE;
        }
    } else {
        write(ctx, sprn, gprn);
    }
    if (translated_cpu()->monitor && sprn == SPR_CTRL) {
        /* The write to CTRL has ended the block, so the counts are exact. */
        gen_helper_monitor_ctrl(tcg_env);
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
