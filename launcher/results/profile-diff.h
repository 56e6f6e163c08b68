/*
 * The state that blame.c, pairing.c, inlining.c and chains.c share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_PROFILE_DIFF_H
#define PERFVM_PROFILE_DIFF_H

#include "results/blame.h"

typedef struct Entry Entry;

/*
 * A share of the cost that can be blamed: a function's own cost, or that of its
 * calls to one callee. Each side's parts add up to its total.
 */
typedef struct Part {
    Entry *function;
    Entry *callee;      /* NULL for the function's own cost */
    uint64_t costs[SIDES];
    uint64_t moved;     /* cost that only moved here, and is no change */
    struct Details *details;    /* NULL unless the part is to be listed */
} Part;

/* One function, with what each side knows of it */
struct Entry {
    Function function;
    Part own;
    bool is_script;
    bool has_run[SIDES], has_lines[SIDES];
    uint64_t calls[SIDES];
    Entry *main_caller[SIDES];      /* the one whose calls cost most */
    uint64_t main_callers_cost[SIDES];
    uint64_t costs_under[SIDES];    /* the sum of Calls.costs_under into it */
    unsigned multiplied_edges;      /* Calls into it that are multiplied */
};

/* The calls from one function to another */
typedef struct Calls {
    Entry *caller, *callee;
    uint64_t counts[SIDES], costs[SIDES];
    bool were_made[SIDES];
    bool is_inlining;   /* the other side has inlined the callee here */
    /*
     * The callee's inclusive cost where the caller is the nearest of the user's
     * functions above it, even with library functions in between
     */
    uint64_t costs_under[SIDES];
    bool is_multiplied; /* the cost changed mostly because the count did */
    bool is_origin;     /* and not just because the caller ran more often */
    Part *part;
} Calls;

/*
 * Two benchmarks' profiles, paired function by function. Costs are sums over a
 * side's runs, until blame.c takes their means.
 */
typedef struct ProfileDiff {
    const Benchmark *sides[SIDES];
    int event;
    bool has_chains;
    bool charges_user_code;     /* the user's functions pay for their calls */
    GPtrArray *entries;
    GPtrArray *indices[SIDES];  /* for each run, its functions' entries */
    GHashTable *call_set;
    GPtrArray *calls;
    GPtrArray *call_parts;
    GHashTable *moved_out;      /* by function name: the cost that it lost */
    uint64_t moved;
} ProfileDiff;

#define FOR_EACH_RUN(d, side, r) \
    for (int side = 0; side < SIDES; side++) \
        for (size_t r = 0; r < (d)->sides[side]->runs->len; r++)

static inline Measurement *run_of(const ProfileDiff *d, int side, size_t r)
{
    return d->sides[side]->runs->pdata[r];
}

static inline Entry *entry_of(const ProfileDiff *d, int side, size_t r,
                              uint32_t function)
{
    return ((Entry **)d->indices[side]->pdata[r])[function];
}

static inline uint64_t mean_of(const ProfileDiff *d, int side, uint64_t sum)
{
    size_t runs = d->sides[side]->runs->len;

    return (sum + runs / 2) / runs;
}

/* The arithmetic is unsigned, since a file's counts may make it overflow. */
static inline int64_t change_of(const Part *part)
{
    return part->costs[NEW] - part->costs[BASE] - part->moved;
}

static inline uint64_t size_of(const Part *part)
{
    return change_of(part) < 0 ? -(uint64_t)change_of(part) : change_of(part);
}

/* pairing.c. Adding functions fails if a run has no costs for @event. */
bool pairing_add_functions(ProfileDiff *d, const char *event);
void pairing_add_calls(ProfileDiff *d);
/* If there are no such calls, adds a record if @adds, or else returns NULL. */
Calls *pairing_find_calls(ProfileDiff *d, Entry *caller, Entry *callee,
                          bool adds);

/* inlining.c. Sets Calls.is_inlining. */
void inlining_find(ProfileDiff *d);
/* Marks the cost that inlining has moved. The costs must be means by now. */
void inlining_cancel(ProfileDiff *d);

/* chains.c. A function under one chain of callers, and who pays its cost. */
typedef struct Step {
    Entry *entry;
    Part *part;         /* the part that is charged */
    /* the user's innermost function in the chain, or NULL */
    Entry *owner;
    Entry *direct;      /* as @owner, but even if the other side inlines it */
    Entry *caller;      /* the caller of the part's function */
    Entry *maker;       /* the @direct function that made the part's call */
    bool is_in_owner;   /* the calls that it makes count as the owner's */
    bool is_carried;    /* a caller has changed how often it runs */
    uint64_t cost;
} Step;

typedef void StepFn(const Step *step, int side, void *opaque);

/* Moves each cost from its function to the part that is to be blamed for it. */
void chains_charge(ProfileDiff *d);
/* Calls @visit for each chain of calls in each run of both sides. */
void chains_walk(ProfileDiff *d, StepFn *visit, void *opaque);

#endif
