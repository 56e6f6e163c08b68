/*
 * Place a tally's counts at their lines, once the run is over
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_ROWS_H
#define PERFVM_ROWS_H

#include "profiler/tally.h"

/* What the code that ran says of a routine, as Function has it */
typedef struct Trait {
    uint32_t routine, shape;
    bool is_own;
} Trait;

/* They have routines' indices and whole cycles, and may recur. */
typedef struct Rows {
    GArray *lines, *arcs, *contexts, *traits;
} Rows;

/* Takes @tally's arrays. */
Rows rows_make(const Tally *tally);

#endif
