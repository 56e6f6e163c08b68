/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tell the counting engine of A64 branches. */

static TCGv_i64 branch_address(DisasContext *s, int64_t diff)
{
    TCGv_i64 address = NULL;

    if (pmu_logs_branches(&s->base)) {
        address = tcg_temp_new_i64();
        gen_pc_plus_diff(s, address, diff);
    }
    return address;
}

static void note_branch(DisasContext *s, PMUSource source, TCGv_i64 from,
                        TCGv_i64 to)
{
    if (source != PMU_NOT_A_BRANCH) {
        pmu_gen_branch(&s->base, source);
    }
    pmu_gen_log_branch(&s->base, source, 0, from, to);
}

static void note_direct_branch(DisasContext *s, PMUSource source, int64_t diff)
{
    note_branch(s, source, branch_address(s, 0), branch_address(s, diff));
}

static void note_exception_return(DisasContext *s, TCGv_i64 to)
{
    note_branch(s, PMU_SRC_FAR, branch_address(s, 0), to);
}

static void gen_indirect_branch(DisasContext *s, PMUSource source, TCGv_i64 to)
{
    TCGv_i64 from = branch_address(s, 0);

    gen_a64_set_pc(s, to);
    note_branch(s, source, from, cpu_pc);
}

/*
 * BTI keeps the last branch's type in the TB flags. The quick look-up by PC
 * works only if those flags stay the same.
 */
static void gen_lookup_and_goto_ptr(DisasContext *s)
{
    CPUARMTBFlags flags = arm_tbflags_from_tb(s->base.tb);
    bool same_flags = !s->btype && !EX_TBFLAG_A64(flags, BTYPE);

    pmu_gen_lookup_and_goto_ptr(&s->base, same_flags ? cpu_pc : NULL);
}
