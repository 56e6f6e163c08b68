/*
 * Find the functions, lines and callers through which a count has changed
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_BLAME_H
#define PERFVM_BLAME_H

#include "results/profile.h"

typedef struct Change {
    const char *file, *name;
    uint64_t base, new;     /* its own costs */
    int64_t change;         /* but for what has only moved */
    Position position;      /* that changed most */
    const char *caller;     /* whose calls changed most, or NULL */
} Change;

typedef struct Blame {
    const char *event;
    GArray *changes;        /* those in the total's direction first */
    size_t left_out;        /* smaller changes */
    uint64_t moved;         /* between functions */
} Blame;

/* By the means of the runs. Returns false if functions lack @event. */
bool blame_functions(Blame *blame, const Benchmark *base, const Benchmark *new,
                     const char *event, size_t limit);

#endif
