/*
 * Which line of a function has changed, though its lines are numbered anew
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

/* Where @to has grown most over @from. Uses up both arrays of LineCost. */
Position blame_line(GArray *from, GArray *to, MovedFn *moved, void *opaque);

#endif
