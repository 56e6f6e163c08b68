/*
 * What the files that explain a change share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_PROFILE_DIFF_H
#define PERFVM_PROFILE_DIFF_H

#include "results/blame.h"

typedef struct Entry Entry;

/* A part of the cost. The parts of each side add up to its total. */
typedef struct Part {
    Entry *function;
    Entry *callee;      /* NULL for the function's own cost */
    uint64_t costs[SIDES];
    uint64_t moved;     /* into it, and so no change */
    struct Shown *shown;
} Part;

/* One function of both sides */
struct Entry {
    Function function;
    Part own;
    bool is_script;
    bool has_run[SIDES], has_lines[SIDES];
    uint64_t calls[SIDES];
    Entry *main_caller[SIDES];
    uint64_t main_callers_cost[SIDES];
    uint64_t costs_under[SIDES];    /* of all the ways that lead to it */
    unsigned multiplied_ways;
};

/* The calls from one function to another */
typedef struct Calls {
    Entry *caller, *callee;
    uint64_t counts[SIDES], costs[SIDES];
    bool were_made[SIDES];
    bool is_inlining;   /* the other side has the callee in the caller */
    /* The same under a function of the user's, with any others between */
    uint64_t costs_under[SIDES];
    bool is_multiplied; /* their cost has changed mostly with their number */
    bool is_origin;     /* and not just with that of the caller's own calls */
    Part *part;
} Calls;

/* Costs are sums over a side's runs, until blame.c takes their means. */
typedef struct Inquiry {
    const Benchmark *sides[SIDES];
    int event;
    bool has_chains;
    bool leads_with_own;        /* the user's functions pay for their calls */
    GPtrArray *entries;
    GPtrArray *indices[SIDES];  /* for each run, its functions' entries */
    GHashTable *call_set;
    GPtrArray *calls;
    GPtrArray *call_parts;
    GHashTable *moved_out;      /* by a function's name: how much */
    uint64_t moved;
} Inquiry;

#define FOR_EACH_RUN(q, side, r) \
    for (int side = 0; side < SIDES; side++) \
        for (size_t r = 0; r < (q)->sides[side]->runs->len; r++)

static inline Measurement *run_of(const Inquiry *q, int side, size_t r)
{
    return q->sides[side]->runs->pdata[r];
}

static inline Entry *entry_of(const Inquiry *q, int side, size_t r,
                              uint32_t function)
{
    return ((Entry **)q->indices[side]->pdata[r])[function];
}

static inline uint64_t mean_of(const Inquiry *q, int side, uint64_t sum)
{
    size_t runs = q->sides[side]->runs->len;

    return (sum + runs / 2) / runs;
}

/* Counts from a file can be anything, so this wraps. */
static inline int64_t change_of(const Part *part)
{
    return part->costs[NEW] - part->costs[BASE] - part->moved;
}

static inline uint64_t size_of(const Part *part)
{
    return change_of(part) < 0 ? -(uint64_t)change_of(part) : change_of(part);
}

/* pairing.c. The first returns false if the functions lack @event. */
bool pairing_add_functions(Inquiry *q, const char *event);
void pairing_add_calls(Inquiry *q);
/* NULL if there are none, unless it @adds them */
Calls *pairing_find_calls(Inquiry *q, Entry *caller, Entry *callee, bool adds);

/* inlining.c. The second needs the means. */
void inlining_find(Inquiry *q);
void inlining_cancel(Inquiry *q);

/* chains.c: a function under one chain of callers, and whose its cost is */
typedef struct Step {
    Entry *entry;
    Part *part;
    Entry *owner;       /* the innermost of the user's, or NULL */
    Entry *direct;      /* the same, where that is inlined on the other side */
    Entry *caller;      /* of the part's function */
    Entry *maker;       /* of the part's call, as direct is to owner */
    bool is_in_owner;   /* its own calls are the owner's */
    bool is_carried;    /* it runs more often, or less, for a caller's sake */
    uint64_t cost;
} Step;

typedef void StepFn(const Step *step, int side, void *opaque);

/* Moves each cost to the part that is to answer for it. */
void chains_charge(Inquiry *q);
void chains_walk(Inquiry *q, StepFn *visit, void *opaque);

#endif
