/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Find the block that a return, or a branch to another page, leads to.
 *
 * TCG calls a helper for that, mostly to work out CPU state that a near branch
 * can't have changed. A translator that knows its branch to be near can have
 * the block probe the jump cache inline.
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "tcg/tcg-op-common.h"
#include "tcg/tcg-internal.h"
#include "tb-dispatch.h"
#include "tb-jmp-cache.h"

#define ENTRY(field) offsetof(CPUJumpCache, array[0].field)

/* A block with any of these flags differs in its cflags from the next one. */
#define CF_ONE_OFF (CF_COUNT_MASK | CF_NO_GOTO_TB | CF_NO_GOTO_PTR | \
                    CF_NOIRQ | CF_MEMI_ONLY)

static TCGv_i64 gen_load(TCGv_ptr base, intptr_t offset)
{
    TCGv_i64 value = tcg_temp_new_i64();

    tcg_gen_ld_i64(value, base, offset);
    return value;
}

static TCGv_ptr gen_find_entry(TCGv_ptr cache, TCGv_i64 pc)
{
    const unsigned entry_bits = ctz32(sizeof(CPUJumpCacheEntry));
    TCGv_i64 offset = tcg_temp_new_i64();
    TCGv_ptr entry = tcg_temp_new_ptr();

    tcg_gen_shli_i64(offset, pc, entry_bits - TB_JMP_CACHE_PC_SHIFT);
    tcg_gen_andi_i64(offset, offset, (TB_JMP_CACHE_SIZE - 1) << entry_bits);
    tcg_gen_trunc_i64_ptr(entry, offset);
    tcg_gen_add_ptr(entry, entry, cache);
    return entry;
}

static void gen_probe(const TranslationBlock *from, TCGv_i64 pc,
                      bool check_cs_base, TCGLabel *miss)
{
    TCGv_ptr cache = tcg_temp_new_ptr(), to = tcg_temp_new_ptr(), entry;
    TCGv_i32 epoch = tcg_temp_new_i32(), current = tcg_temp_new_i32();

    tcg_gen_ld_ptr(cache, tcg_env,
                   offsetof(CPUState, tb_jmp_cache) - sizeof(CPUState));
    entry = gen_find_entry(cache, pc);
    tcg_gen_brcond_i64(TCG_COND_NE, gen_load(entry, ENTRY(pc)), pc, miss);
    tcg_gen_brcondi_i64(TCG_COND_NE, gen_load(entry, ENTRY(state)),
                        tb_jmp_cache_state(from->flags, from->cflags), miss);
    tcg_gen_ld_i32(epoch, entry, ENTRY(epoch));
    tcg_gen_ld_i32(current, cache, offsetof(CPUJumpCache, epoch));
    tcg_gen_brcond_i32(TCG_COND_NE, epoch, current, miss);
    tcg_gen_ld_ptr(to, entry, ENTRY(tb));
    if (check_cs_base) {
        tcg_gen_brcondi_i64(TCG_COND_NE,
                            gen_load(to, offsetof(TranslationBlock, cs_base)),
                            from->cs_base, miss);
    }
    /*
     * Every block's code starts at the same distance from its TranslationBlock.
     */
    tcg_gen_addi_ptr(to, to, from->tc.ptr - (const void *)from);
    tcg_gen_op1(INDEX_op_goto_ptr, TCG_TYPE_PTR, tcgv_ptr_arg(to));
}

void tb_gen_inline_dispatch(DisasContextBase *db, TCGv_i64 pc,
                            bool check_cs_base)
{
    bool is_observed = db->plugin_enabled ||
                       qemu_loglevel_mask(CPU_LOG_TB_CPU | CPU_LOG_EXEC);

    if (sizeof(vaddr) == sizeof(uint64_t) && !is_observed &&
        !(tb_cflags(db->tb) & CF_ONE_OFF)) {
        TCGLabel *miss = gen_new_label();

        gen_probe(db->tb, pc, check_cs_base, miss);
        gen_set_label(miss);
    }
}
