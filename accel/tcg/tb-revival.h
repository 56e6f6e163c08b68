/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The revival of overwritten blocks, as tb_gen_code() sees it. All but
 * tb_remember() need the block's page locked.
 */

#ifndef ACCEL_TCG_TB_REVIVAL_H
#define ACCEL_TCG_TB_REVIVAL_H

#include "exec/translation-block.h"

/* In tb-maint.c */
#ifdef CONFIG_USER_ONLY
#define tb_page_is_rewritten(addr) false
#else
/* Whether a CPU has overwritten code there, and it hasn't held data since. */
bool tb_page_is_rewritten(tb_page_addr_t addr);
/*
 * Make an invalid block valid again, and unlock its page. This fails if an
 * equal block has been linked meanwhile.
 */
bool tb_relink(TranslationBlock *tb);
#endif

/*
 * Remember the linked block @tb, which was translated from the bytes at
 * @source. They must be a copy that the guest can't change.
 */
void tb_remember(TranslationBlock *tb, vaddr pc, const void *source);

/* Find and relink a block with the key of @wanted and the bytes at @source. */
TranslationBlock *tb_revive(const TranslationBlock *wanted, vaddr pc,
                            const void *source);

#endif
