/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the engine's code generators share.
 */

#ifndef ACCEL_PMU_GEN_H
#define ACCEL_PMU_GEN_H

#include "accel/pmu/translate.h"
#include "exec/helper-proto-common.h"
#include "exec/helper-gen-common.h"
#include "tcg/tcg-op-common.h"
#include "tcg/tcg-temp-internal.h"
#include "internal.h"

/* env directly follows CPUState. */
#define FROM_ENV(offset)  ((intptr_t)(offset) - (intptr_t)sizeof(CPUState))
#define CPU_FIELD(field)  FROM_ENV(offsetof(CPUState, field))

static inline bool block_has(uint32_t cflags)
{
    return tb_cflags(tcg_ctx->gen_tb) & cflags;
}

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

/* A record's small fields, from @offset on, take one store. */
static inline void gen_small_fields(TCGv_ptr slot, const void *record,
                                    size_t offset)
{
    tcg_gen_st_i32(tcg_constant_i32(ldl_he_p(record + offset)), slot, offset);
}

/* Point the log whose pointer is at @next past the record at @slot. */
static inline void gen_commit(intptr_t next, TCGv_ptr slot, size_t size)
{
    tcg_gen_addi_ptr(slot, slot, size);
    tcg_gen_st_ptr(slot, tcg_env, next);
}

/* The pointers of the logs that a block adds to, as it starts; else NULL */
typedef struct LogPointers {
    TCGv_ptr access, branch, entry;
} LogPointers;

static inline TCGv_ptr gen_load_pointer(intptr_t offset)
{
    TCGv_ptr pointer = tcg_temp_new_ptr();

    tcg_gen_ld_ptr(pointer, tcg_env, offset);
    return pointer;
}

/* On a 64-bit host this costs no instruction. */
static inline TCGv_i64 gen_bits_of(TCGv_ptr pointer)
{
    TCGv_i64 bits = tcg_temp_new_i64();

    tcg_gen_extu_ptr_i64(bits, pointer);
    return bits;
}

/* journal-gen.c. Each emits nothing unless the block is in the journal. */
void journal_gen_block_start(DisasContextBase *db);
bool journal_gen_logs_block(void);
void journal_gen_block_admitted(const LogPointers *logs);
void journal_gen_insn_start(DisasContextBase *db);
void journal_gen_branch(PMUSource source);
void journal_gen_cost(int event, int32_t amount);
void journal_gen_block_end(DisasContextBase *db);

#endif
