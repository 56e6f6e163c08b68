/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The revival of overwritten blocks, as tb_gen_code() sees it. But for
 * tb_remember(), these need the block's page locked.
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
/* Make an invalid block valid and unlock its page, unless it has a twin. */
bool tb_relink(TranslationBlock *tb);
#endif

/* @tb was linked, and is of the bytes at @source, which can't change. */
void tb_remember(TranslationBlock *tb, vaddr pc, const void *source);

/* Find a block like @wanted, of the bytes at @source, and relink it. */
TranslationBlock *tb_revive(const TranslationBlock *wanted, vaddr pc,
                            const void *source);

#endif
