/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Helpers for the code generators of the counting engine and of the journal.
 */

#ifndef ACCEL_PMU_GEN_H
#define ACCEL_PMU_GEN_H

#include "accel/pmu/translate.h"
#include "exec/helper-proto-common.h"
#include "exec/helper-gen-common.h"
#include "tcg/tcg-op-common.h"
#include "tcg/tcg-temp-internal.h"

/* env directly follows CPUState. */
#define FROM_ENV(offset)  ((intptr_t)(offset) - (intptr_t)sizeof(CPUState))
#define CPU_FIELD(field)  FROM_ENV(offsetof(CPUState, field))

static inline bool block_has(uint32_t cflags)
{
    return tb_cflags(tcg_ctx->gen_tb) & cflags;
}

/* Advance a log past the record at @slot. @next is its pointer's env offset. */
static inline void gen_commit(intptr_t next, TCGv_ptr slot, size_t size)
{
    tcg_gen_addi_ptr(slot, slot, size);
    tcg_gen_st_ptr(slot, tcg_env, next);
}

static inline TCGv_ptr gen_load_pointer(intptr_t offset)
{
    TCGv_ptr pointer = tcg_temp_new_ptr();

    tcg_gen_ld_ptr(pointer, tcg_env, offset);
    return pointer;
}

/* Convert a pointer to an integer, which is free on a 64-bit host. */
static inline TCGv_i64 gen_bits_of(TCGv_ptr pointer)
{
    TCGv_i64 bits = tcg_temp_new_i64();

    tcg_gen_extu_ptr_i64(bits, pointer);
    return bits;
}

#endif
