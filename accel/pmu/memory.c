/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The code that counts a translated block's loads and stores.
 */

#include "qemu/osdep.h"
#include "accel/pmu/memory.h"
#include "tcg/tcg-op-common.h"
#include "tcg/tcg-temp-internal.h"
#include "internal.h"

/*
 * Nothing tests the countdown, which halves the cost. It can't wrap either:
 * the instruction budget runs out first, and then every cell is refilled.
 */
void pmu_gen_access(MemOpIdx oi, bool store)
{
    const TranslationBlock *tb = tcg_ctx->gen_tb;
    intptr_t cell;
    TCGv_i32 left;

    if (!(tb_cflags(tb) & CF_PMU_MEMORY)) {
        return;
    }

    /* env directly follows CPUState. */
    cell = pmu_cell_offset(pmu_bytes_source(store), tb->pmu_level) -
           sizeof(CPUState);
    left = tcg_temp_ebb_new_i32();
    tcg_gen_ld_i32(left, tcg_env, cell);
    tcg_gen_subi_i32(left, left, memop_size(get_memop(oi)));
    tcg_gen_st_i32(left, tcg_env, cell);
    tcg_temp_free_i32(left);
}
