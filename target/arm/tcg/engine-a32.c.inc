/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tell the counting engine of A32 and T32 branches. */

static bool insn_is_call(DisasContext *s, bool direct)
{
    if (s->thumb) {
        return direct ? curr_insn_len(s) == 4 && (s->insn & BIT(14))
                      : curr_insn_len(s) == 2 && (s->insn & 0xff87) == 0x4780;
    }
    return direct ? (s->insn & BIT(24)) || s->insn >> 28 == 0xf
                  : (s->insn & 0x0ffffff0) == 0x012fff30;
}

/* BX LR, MOV PC, LR, and a POP that includes the PC. */
static bool insn_is_return(DisasContext *s)
{
    uint32_t a32 = s->insn & 0x0fffffff;

    if (!s->thumb) {
        return a32 == 0x012fff1e || a32 == 0x01a0f00e || a32 == 0x049df004 ||
               (a32 & 0x0fff8000) == 0x08bd8000;
    }
    if (curr_insn_len(s) == 2) {
        return s->insn == 0x4770 || s->insn == 0x46f7 || s->insn >> 8 == 0xbd;
    }
    return s->insn == 0xf85dfb04 || (s->insn & 0xffff8000) == 0xe8bd8000;
}

/*
 * The target is in R15. A branch ends its block, so branch_noted is never
 * cleared.
 */
static void note_branch(DisasContext *s, PMUSource source)
{
    if (!s->branch_noted) {
        TCGv_i64 to = tcg_temp_new_i64();

        s->branch_noted = true;
        tcg_gen_extu_i32_i64(to, cpu_R[15]);
        pmu_gen_indirect_branch(&s->base, source, s->pc_curr, to);
    }
}

static void note_direct_branch(DisasContext *s, target_long diff)
{
    PMUSource source = insn_is_call(s, true) ? PMU_SRC_CALL :
                       s->condjmp ? PMU_SRC_COND_TAKEN : PMU_SRC_JUMP;

    if (!s->branch_noted) {
        s->branch_noted = true;
        pmu_gen_direct_branch(&s->base, source, s->pc_curr, s->pc_curr + diff);
    }
}

/* Call this at the end of a block, since any instruction may write the PC. */
static void note_indirect_branch(DisasContext *s)
{
    if (s->base.is_jmp == DISAS_JUMP) {
        note_branch(s, insn_is_call(s, false) ? PMU_SRC_CALL_INDIRECT :
                       insn_is_return(s) ? PMU_SRC_RETURN :
                       PMU_SRC_JUMP_INDIRECT);
    }
}

/* Call this on the path where the last instruction's condition failed. */
static void note_skipped_branch(DisasContext *s)
{
    if (s->branch_noted) {
        pmu_gen_direct_branch(&s->base, PMU_SRC_COND_SKIPPED, s->pc_curr,
                              s->base.pc_next);
    }
}
