/*
 * Find the line of a function that has changed, despite renumbered lines
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_BLAME_LINE_H
#define PERFVM_BLAME_LINE_H

#include "results/profile.h"

typedef struct LineCost {
    Position position;
    int64_t cost;
} LineCost;

/* How much of an inlined function's growth has only moved into this one */
typedef int64_t MovedFn(const char *inlined, void *opaque);

/*
 * Returns the line of @to that has grown most since @from. Both are arrays of
 * LineCost, and are reordered and overwritten.
 */
Position blame_line(GArray *from, GArray *to, MovedFn *moved, void *opaque);

#endif
