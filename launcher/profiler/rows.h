/*
 * Attribute a snapshot's counts to source lines, once the run is over
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_ROWS_H
#define PERFVM_ROWS_H

#include "profiler/tally.h"

/* One block's contribution to the shape and is_own of its Function */
typedef struct Trait {
    uint32_t routine, shape;
    bool is_own;
} Trait;

/*
 * Arrays of Line, Arc, Context and Trait. Their functions are indices in
 * Code.routines, their costs are finalized, and equal rows are not merged yet.
 */
typedef struct Rows {
    GArray *lines, *arcs, *contexts, *traits;
} Rows;

/* That of the block's last instruction but for @unretired. It may be NULL. */
Position rows_position_at_end(const Code *code, const Block *block,
                              size_t unretired);

/* The rows share their contexts with @snapshot. */
Rows rows_make(const Code *code, const Snapshot *snapshot);

#endif
