/*
 * Find the lines of the user's code through which a count has changed
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_BLAME_H
#define PERFVM_BLAME_H

#include "results/profile.h"

enum { BASE, NEW, SIDES };

/* A change in a function's own cost, or in that of its calls to one callee */
typedef struct Change {
    const char *file, *name;
    uint64_t base, new;
    int64_t change;         /* excluding cost that has only moved */
    Position position;      /* the line that changed most */
    const char *caller;     /* the caller that changed most, or NULL */
    const char *callee;     /* NULL for the function's own cost */
    int64_t calls;          /* the change in the number of calls, if known */
    const char *leaf;       /* the deeper function that changed most, or NULL */
    GArray *lines[SIDES];   /* LineCost of the function, including calls */
} Change;

typedef struct Blame {
    const char *event;
    GArray *changes;        /* those that go the way of the total come first */
    size_t left_out;        /* how many smaller changes are not listed */
    uint64_t moved;         /* the cost that only moved between functions */
} Blame;

typedef struct BlameOptions {
    size_t limit;
    bool is_flat;           /* don't charge callers for their callees */
} BlameOptions;

/*
 * Compares the means of the runs. Returns false if there are no costs by
 * function for @event.
 */
bool blame_functions(Blame *blame, const Benchmark *base, const Benchmark *new,
                     const char *event, const BlameOptions *options);

/* blame-line.c */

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
