/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Count and log x86 branches, and count the iterations of REP.
 */

/* A direct branch, on the edge that leads @diff bytes past its end. */
static void gen_pmu_direct_branch(DisasContext *s, PMUSource source, int diff)
{
    pmu_gen_branch(&s->base, source);
    if (pmu_logs_branches(&s->base)) {
        TCGv_i64 from = tcg_temp_new_i64();
        TCGv_i64 to = tcg_temp_new_i64();

        tcg_gen_extu_tl_i64(from, eip_cur_tl(s));
        tcg_gen_extu_tl_i64(to, eip_next_tl(s));
        tcg_gen_addi_i64(to, to, diff);
        if (!CODE64(s)) {
            tcg_gen_ext_i64(to, to, s->dflag);
        }
        pmu_gen_log_branch(&s->base, source, 0, from, to);
    }
}

/* A near CALL ends with the code of a JMP, so this serves both. */
static void gen_pmu_jmp(DisasContext *s, X86DecodedInsn *decode)
{
    PMUSource source = decode->e.gen == gen_JMP ? PMU_SRC_JUMP : PMU_SRC_CALL;

    gen_pmu_direct_branch(s, source, decode->immediate);
}

/* The kind of a branch whose target is known only at run time. */
static PMUSource computed_branch_source(X86GenFunc gen)
{
    static const X86GenFunc far[] = {
        gen_CALLF, gen_CALLF_m, gen_JMPF, gen_JMPF_m, gen_RETF, gen_IRET,
        gen_SYSCALL, gen_SYSRET, gen_SYSENTER, gen_SYSEXIT,
#ifndef CONFIG_USER_ONLY
        gen_RSM,
#endif
    };

    for (int i = 0; i < ARRAY_SIZE(far); i++) {
        if (gen == far[i]) {
            return PMU_SRC_FAR;
        }
    }
    return gen == gen_RET ? PMU_SRC_RETURN :
           gen == gen_JMP_m ? PMU_SRC_JUMP_INDIRECT :
           gen == gen_CALL_m ? PMU_SRC_CALL_INDIRECT : PMU_NOT_A_BRANCH;
}

/*
 * Emit an instruction. Computed branches leave the end of their block to
 * tb_stop, so they can all be counted here, once they can no longer fault.
 */
static void gen_insn_with_pmu(DisasContext *s, X86DecodedInsn *decode)
{
    PMUSource source = tcg_ctx->cpu->pmu.engine
        ? computed_branch_source(decode->e.gen) : PMU_NOT_A_BRANCH;
    bool log = source != PMU_NOT_A_BRANCH && pmu_logs_branches(&s->base);
    TCGv from = log ? eip_cur_tl(s) : NULL;

    /* RDMSR may read a counter, so it must end its block. */
    if (decode->e.gen == gen_RDMSR && (tb_cflags(s->base.tb) & CF_PMU_COUNT)) {
        translator_io_start(&s->base);
    }
    decode->e.gen(s, decode);

    if (source != PMU_NOT_A_BRANCH) {
        pmu_gen_branch(&s->base, source);
    }
    if (log && source == PMU_SRC_FAR) {
#ifndef CONFIG_USER_ONLY
        gen_helper_pmu_far_branch(tcg_env, from);
#endif
    } else if (log) {
        TCGv_i64 from64 = tcg_temp_new_i64();
        TCGv_i64 to64 = tcg_temp_new_i64();

        tcg_gen_extu_tl_i64(from64, from);
        tcg_gen_extu_tl_i64(to64, cpu_eip);
        pmu_gen_log_branch(&s->base, source, 0, from64, to64);
    }
}

/*
 * Dispatch inline only where that is safe. Outside 64-bit mode EIP is not the
 * PC, and a branch changes the flags if RF or MPX is on.
 */
static void gen_pmu_lookup_and_goto_ptr(DisasContext *s)
{
    TCGv_i64 pc = NULL;

#ifdef TARGET_X86_64
    if (CODE64(s) && !(s->base.tb->flags & (HF_RF_MASK | HF_MPX_EN_MASK))) {
        pc = cpu_eip;
    }
#endif
    pmu_gen_lookup_and_goto_ptr(&s->base, pc);
}

/*
 * After an iteration of REP, charge the cycle of the next. When it runs one
 * iteration per block, REP comes back once more than it has iterations left.
 */
static void gen_pmu_repeat(DisasContext *s, bool can_loop,
                           target_ulong cx_mask, TCGLabel *reenter)
{
    if (tb_cflags(s->base.tb) & CF_PMU_COUNT) {
        if (!can_loop) {
            tcg_gen_brcondi_tl(TCG_COND_TSTEQ, cpu_regs[R_ECX], cx_mask,
                               reenter);
        }
        pmu_gen_repeat(&s->base, reenter);
    }
}
