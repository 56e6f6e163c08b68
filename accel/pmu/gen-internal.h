/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Helpers for the code generators that update the engine's cells and logs.
 */

#ifndef ACCEL_PMU_GEN_INTERNAL_H
#define ACCEL_PMU_GEN_INTERNAL_H

#include "accel/pmu/gen.h"
#include "internal.h"

static inline intptr_t cell_of(PMUSource source)
{
    return FROM_ENV(pmu_cell_offset(source, tcg_ctx->gen_tb->pmu_level));
}

/* Subtract @n from a cell, and leave the result in @left. */
static inline void gen_take(TCGv_i32 left, PMUSource source, int32_t n)
{
    tcg_gen_ld_i32(left, tcg_env, cell_of(source));
    tcg_gen_subi_i32(left, left, n);
    tcg_gen_st_i32(left, tcg_env, cell_of(source));
}

/*
 * translate.c. Write a record's origin, and the 16 bits of small fields that
 * are before it in @record, with one store.
 */
void pmu_gen_small_fields(TCGv_ptr slot, const void *record, size_t origin);
/* The journal's pointer may have moved, so that records need a new origin. */
void pmu_gen_new_origin(void);

#endif
