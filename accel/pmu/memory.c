/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The code that counts and logs a translated block's fetches, loads and stores.
 */

#include "qemu/osdep.h"
#include "accel/pmu/memory.h"
#include "gen-internal.h"
#include "tcg/tcg-internal.h"

/*
 * The log is tested only as a block starts, so all that the block adds must fit
 * in the slack. Two loops have accesses in them: x86's string instructions test
 * the log themselves, and SVE's LDR and STR move a vector in pieces.
 */
#define SLACK_RECORDS       (PMU_LOG_BYTES / sizeof(struct qemu_pmu_access))
#define VECTOR_PIECE_BYTES  16
#define MAX_VECTOR_PIECES   16
/* Twice the records of the instruction with the most, Arm's LD4. */
#define MAX_INSN_RECORDS    128

/* The most records that the block's code so far can add to the log. */
static __thread unsigned block_records;
static __thread unsigned insn_bytes[2];
/* The records that the current instruction adds, if it doesn't loop. */
static __thread unsigned insn_records;

/*
 * A copy of the current load's address, whose register the load may overwrite.
 */
static __thread TCGv_i64 kept_address;

/* Write the next record, and leave its address in @slot. */
static void gen_record(TCGv_ptr slot, TCGv_i64 address, uint16_t size,
                       enum qemu_pmu_access_kind kind)
{
    struct qemu_pmu_access record = {
        .size = size, .kind = kind, .level = tcg_ctx->gen_tb->pmu_level,
    };

    block_records += size == VECTOR_PIECE_BYTES ? MAX_VECTOR_PIECES : 1;
    insn_records++;
    assert(block_records <= SLACK_RECORDS);
    tcg_gen_ld_ptr(slot, tcg_env, CPU_FIELD(pmu.next_access));
    tcg_gen_st_i64(address, slot, offsetof(struct qemu_pmu_access, address));
    pmu_gen_small_fields(slot, &record,
                         offsetof(struct qemu_pmu_access, origin));
}

static void gen_log_access(TCGv_i64 address, uint16_t size,
                           enum qemu_pmu_access_kind kind)
{
    TCGv_ptr slot = tcg_temp_ebb_new_ptr();

    gen_record(slot, address, size, kind);
    gen_commit(CPU_FIELD(pmu.next_access), slot,
               sizeof(struct qemu_pmu_access));
    tcg_temp_free_ptr(slot);
}

/*
 * Up to half of all blocks start in the piece of fetch_bytes where the last one
 * ended, and need no record. To avoid a branch, the record is written anyway,
 * but the log's pointer is not advanced.
 */
static void gen_log_fetch(TCGv_i64 address, bool may_repeat)
{
    TCGv_i64 piece = tcg_temp_new_i64(), last = tcg_temp_new_i64();
    TCGv_i64 next = tcg_temp_new_i64();
    TCGv_ptr slot = tcg_temp_new_ptr();

    tcg_gen_andi_i64(piece, address, -(uint64_t)pmu_model.fetch_bytes);
    gen_record(slot, address, 1, QEMU_PMU_FETCH);
    tcg_gen_addi_i64(next, gen_bits_of(slot), sizeof(struct qemu_pmu_access));
    if (may_repeat) {
        tcg_gen_ld_i64(last, tcg_env, CPU_FIELD(pmu.fetched_piece));
        tcg_gen_movcond_i64(TCG_COND_EQ, next, piece, last, gen_bits_of(slot),
                            next);
    }
    tcg_gen_st_i64(piece, tcg_env, CPU_FIELD(pmu.fetched_piece));
    tcg_gen_trunc_i64_ptr(slot, next);
    tcg_gen_st_ptr(slot, tcg_env, CPU_FIELD(pmu.next_access));
}

void pmu_gen_keep_address(TCGTemp *address)
{
    if (!block_has(CF_PMU_MODEL) || kept_address) {
        return;
    }
    kept_address = tcg_temp_ebb_new_i64();
    if (tcg_ctx->addr_type == TCG_TYPE_I32) {
        tcg_gen_extu_i32_i64(kept_address, temp_tcgv_i32(address));
    } else {
        tcg_gen_mov_i64(kept_address, temp_tcgv_i64(address));
    }
}

void pmu_gen_access(TCGTemp *address, MemOpIdx oi, bool store)
{
    unsigned size = memop_size(get_memop(oi));

    /*
     * Not testing the countdown halves the cost. cell_limit() keeps it from
     * wrapping.
     */
    if (block_has(CF_PMU_MEMORY)) {
        TCGv_i32 left = tcg_temp_ebb_new_i32();

        insn_bytes[store] += size;
        assert(insn_bytes[store] <= PMU_MAX_INSN_BYTES);
        gen_take(left, pmu_bytes_source(store), size);
        tcg_temp_free_i32(left);
    }
    if (block_has(CF_PMU_MODEL)) {
        pmu_gen_keep_address(address);
        gen_log_access(kept_address, size,
                       store ? QEMU_PMU_STORE : QEMU_PMU_LOAD);
        tcg_temp_free_i64(kept_address);
        kept_address = NULL;
    }
}

static void limit_block_records(DisasContextBase *db)
{
    memset(insn_bytes, 0, sizeof(insn_bytes));
    if (db->num_insns == 1) {
        block_records = 0;
    } else if (block_records + 2 * MAX_INSN_RECORDS > SLACK_RECORDS) {
        /* There is room for this instruction, but maybe not for another. */
        db->max_insns = db->num_insns;
    }
}

static void gen_store_tag_origin(DisasContextBase *db)
{
    TCGv_ptr engine = gen_load_pointer(CPU_FIELD(pmu.engine));

    tcg_gen_st_i64(pmu_gen_address(db, db->pc_next), engine,
                   offsetof(PMUEngine, tag.pc));
    tcg_gen_st_i32(tcg_constant_i32(db->tb->pmu_level), engine,
                   offsetof(PMUEngine, tag.level));
}

void pmu_gen_insn_start(DisasContextBase *db)
{
    vaddr piece = db->pc_next & -(vaddr)pmu_model.fetch_bytes;

    /* An abandoned translation may have left a stale temporary here. */
    kept_address = NULL;
    limit_block_records(db);
    db->tb->pmu_records = db->num_insns == 1 ? 0
                          : db->tb->pmu_records + insn_records;
    insn_records = 0;
    if (pmu_journal_ops && pmu_journal_ops->gen_insn_start(db)) {
        pmu_gen_new_origin();
    }
    if ((tb_cflags(db->tb) & (CF_PMU_STEP | CF_COUNT_MASK)) == CF_PMU_STEP) {
        gen_store_tag_origin(db);
    }

    /* A CF_NOIRQ block retries an instruction whose fetch is logged already. */
    if (block_has(CF_PMU_MODEL) && !block_has(CF_NOIRQ) &&
        (db->num_insns == 1 || piece != db->pmu_fetched)) {
        gen_log_fetch(pmu_gen_address(db, db->pc_next), db->num_insns == 1);
    }
    db->pmu_fetched = piece;
}

/* A helper that reads no global can't take a fault, so it accesses nothing. */
static bool makes_records_unknown(TCGOp *op)
{
    return op->opc == INDEX_op_call
        ? !(tcg_call_flags(op) & TCG_CALL_NO_READ_GLOBALS)
        : op->opc == INDEX_op_set_label && insn_records;
}

/*
 * Near an alarm, a block's entry checks that the log has room for all but its
 * last instruction. So end the block at one whose number of records is unknown.
 */
void pmu_gen_insn_end(DisasContextBase *db)
{
    if (!block_has(CF_PMU_MODEL) || !block_has(CF_PMU_ALERT)) {
        return;
    }
    for (TCGOp *op = db->insn_start; op; op = QTAILQ_NEXT(op, link)) {
        if (makes_records_unknown(op)) {
            db->max_insns = db->num_insns;
        }
    }
}
