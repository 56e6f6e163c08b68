/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Find the block that a return, or a branch to another page, leads to.
 *
 * TCG calls a helper for that, mostly to work out CPU state that a near branch
 * can't have changed. The engine knows which branches are near, so such a block
 * probes the jump cache itself.
 */

#include "qemu/osdep.h"
#include "accel/tcg/tb-jmp-cache.h"
#include "qemu/log.h"
#include "gen.h"
#include "tcg/tcg-internal.h"

#define ENTRY(field) offsetof(CPUJumpCache, array[0].field)

/* The next block doesn't inherit these. */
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

static void gen_probe(const TranslationBlock *from, TCGv_i64 pc, TCGLabel *miss)
{
    TCGv_ptr cache = gen_load_pointer(CPU_FIELD(tb_jmp_cache));
    TCGv_ptr entry = gen_find_entry(cache, pc), to = tcg_temp_new_ptr();
    TCGv_i32 epoch = tcg_temp_new_i32(), current = tcg_temp_new_i32();

    tcg_gen_brcond_i64(TCG_COND_NE, gen_load(entry, ENTRY(pc)), pc, miss);
    tcg_gen_brcondi_i64(TCG_COND_NE, gen_load(entry, ENTRY(state)),
                        tb_jmp_cache_state(from->flags, from->cflags), miss);
    tcg_gen_ld_i32(epoch, entry, ENTRY(epoch));
    tcg_gen_ld_i32(current, cache, offsetof(CPUJumpCache, epoch));
    tcg_gen_brcond_i32(TCG_COND_NE, epoch, current, miss);
    tcg_gen_ld_ptr(to, entry, ENTRY(tb));
    if (tcg_ctx->cpu->pmu.engine->target->has_flags_in_cs_base) {
        tcg_gen_brcondi_i64(TCG_COND_NE,
                            gen_load(to, offsetof(TranslationBlock, cs_base)),
                            from->cs_base, miss);
    }
    /* Each block's code is equally far from it. */
    tcg_gen_addi_ptr(to, to, from->tc.ptr - (const void *)from);
    tcg_gen_op1(INDEX_op_goto_ptr, TCG_TYPE_PTR, tcgv_ptr_arg(to));
}

void pmu_gen_lookup_and_goto_ptr(DisasContextBase *db, TCGv_i64 pc)
{
    if (pc && db->pmu_near_branch && tcg_ctx->cpu->pmu.engine &&
        sizeof(vaddr) == sizeof(uint64_t) && !db->plugin_enabled &&
        !block_has(CF_ONE_OFF) &&
        !qemu_loglevel_mask(CPU_LOG_TB_CPU | CPU_LOG_EXEC)) {
        TCGLabel *miss = gen_new_label();

        gen_probe(db->tb, pc, miss);
        gen_set_label(miss);
    }
    tcg_gen_lookup_and_goto_ptr();
}
