/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Inline look-up of the next block, as a translator sees it.
 */

#ifndef ACCEL_TCG_TB_DISPATCH_H
#define ACCEL_TCG_TB_DISPATCH_H

#include "exec/translation-block.h"
#include "exec/translator.h"
#include "tcg/tcg.h"

/*
 * Emit a jump to the block at @pc if the jump cache has one with the current
 * block's flags. On a miss the code falls through. The branch must not have
 * changed the flags. Set @check_cs_base if cs_base holds more of them.
 */
void tb_gen_inline_dispatch(DisasContextBase *db, TCGv_i64 pc,
                            bool check_cs_base);

#endif
