/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The store of translations, as tb_gen_code() sees it.
 */

#ifndef ACCEL_TCG_TB_STORE_H
#define ACCEL_TCG_TB_STORE_H

#include "exec/translation-block.h"

#ifdef CONFIG_USER_ONLY
#define tb_store_takes(cpu) false
#else
void tb_store_add_property(ObjectClass *oc);
/* Whether @cpu's next block may use the store. The calls below require that. */
bool tb_store_takes(CPUState *cpu);
#endif

/* Complete @tb, if the store has a translation of the bytes at @source. */
bool tb_store_fetch(TranslationBlock *tb, vaddr pc, const void *source,
                    int *search_size);

/*
 * Translate from this copy, and pass it to tb_store_add(). The guest could
 * change its memory meanwhile, and so tie a translation to other bytes.
 */
void *tb_store_copy_source(vaddr pc, const void *source);
void tb_store_add(const TranslationBlock *tb, vaddr pc, const void *copy,
                  int search_size);

#endif
