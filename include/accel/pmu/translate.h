/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The counting engine, as a target's translator sees it. Each function emits
 * nothing unless the block's flags ask for it.
 */

#ifndef ACCEL_PMU_TRANSLATE_H
#define ACCEL_PMU_TRANSLATE_H

#include "accel/pmu/branch-log.h"
#include "exec/translation-block.h"
#include "exec/translator.h"
#include "tcg/tcg.h"

/*
 * Count a branch of kind @source. Emit this on each of the branch's exit
 * edges, after the last operation that can fault and before goto_tb.
 */
void pmu_gen_branch(DisasContextBase *db, PMUSource source);

/* Whether pmu_gen_log_branch() is worth computing addresses for. */
static inline bool pmu_logs_branches(const DisasContextBase *db)
{
    return tb_cflags(db->tb) & CF_PMU_LOG;
}

/*
 * Log a branch, after pmu_gen_branch() and at most once on a path through the
 * block. Under CF_PCREL the addresses must come from the run-time PC.
 */
void pmu_gen_log_branch(DisasContextBase *db, PMUSource source, uint8_t traits,
                        TCGv_i64 from, TCGv_i64 to);

/* Count and log a branch. A vaddr is an address as seen at translation. */
void pmu_gen_direct_branch(DisasContextBase *db, PMUSource source,
                           vaddr from, vaddr to);
void pmu_gen_indirect_branch(DisasContextBase *db, PMUSource source,
                             vaddr from, TCGv_i64 to);

/* In a block that logs: the run-time address of what was translated at @pc. */
TCGv_i64 pmu_gen_address(DisasContextBase *db, vaddr pc);

/*
 * Like tcg_gen_lookup_and_goto_ptr(), but faster after a near branch. @pc is
 * the target, or NULL if the branch may have changed the block's flags.
 */
void pmu_gen_lookup_and_goto_ptr(DisasContextBase *db, TCGv_i64 pc);

/*
 * Uncount the current instruction and the rest of the block. Emit this before
 * raising a fault in a way that doesn't unwind, but not for instructions that
 * retire by raising one, like system calls.
 */
void pmu_gen_refund(DisasContextBase *db);

/*
 * For an instruction that loops, as the last of its block.
 *
 * pmu_gen_repeat() charges a cycle for going round again. It branches to
 * @reenter when an alarm or a full log needs the block to end. Where the block
 * ends only to start the instruction anew, pmu_gen_reenter() uncounts it.
 */
void pmu_gen_repeat(DisasContextBase *db, TCGLabel *reenter);
void pmu_gen_reenter(DisasContextBase *db);

/*
 * For translator_loop(), in this order. pmu_gen_block_start() counts the
 * block's instructions and makes @exit negative if the block must not run. It
 * returns the op into which pmu_gen_block_end() patches the block's length.
 * pmu_gen_block_admitted() follows the test of @exit. The two insn functions
 * surround each instruction, and may lower db->max_insns.
 */
TCGOp *pmu_gen_block_start(DisasContextBase *db, TCGv_i32 *exit);
void pmu_gen_block_admitted(DisasContextBase *db);
void pmu_gen_insn_start(DisasContextBase *db);
void pmu_gen_insn_end(DisasContextBase *db);
void pmu_gen_block_end(DisasContextBase *db, TCGOp *charge);

#endif
