/*
 * Find the lines of the user's code through which a count has changed
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_BLAME_H
#define PERFVM_BLAME_H

#include "results/blame-line.h"

enum { BASE, NEW, SIDES };

/* In a function's own cost, or in that of its calls of one other */
typedef struct Change {
    const char *file, *name;
    uint64_t base, new;
    int64_t change;         /* but for what has only moved */
    Position position;      /* that changed most */
    const char *caller;     /* through which it changed most, or NULL */
    const char *callee;     /* or NULL */
    int64_t calls;          /* the change in their number, if it is known */
    const char *leaf;       /* further in, that changed most, or NULL */
    GArray *lines[SIDES];   /* of LineCost: the function's, with their calls */
} Change;

typedef struct Blame {
    const char *event;
    GArray *changes;        /* those in the total's direction first */
    size_t left_out;        /* smaller changes */
    uint64_t moved;         /* between functions */
} Blame;

typedef struct BlameOptions {
    size_t limit;
    bool is_flat;           /* each function has its own cost, and no more */
} BlameOptions;

/* By the means of the runs. Returns false if functions lack @event. */
bool blame_functions(Blame *blame, const Benchmark *base, const Benchmark *new,
                     const char *event, const BlameOptions *options);

#endif
