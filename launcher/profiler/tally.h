/*
 * The running counts of blocks, calls and chains of calls
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_TALLY_H
#define PERFVM_TALLY_H

#include "profiler/code.h"

/*
 * While counting, the cycles in a Costs exclude the first cycle of each
 * instruction, which saves an addition for each block. costs_finalize() adds
 * those cycles back.
 */

/* A function under one chain of callers */
typedef struct Node {
    struct Node *parent;    /* with @routine, the key in Tally.node_set */
    Routine *routine;
    uint32_t index;         /* in Tally.nodes, from 1; 0 if it is not listed */
    uint32_t depth;
    Costs costs;
} Node;

/* The calls from one block to one function */
typedef struct Link {
    Block *site;            /* NULL, like @caller, for the first frame */
    Routine *caller;
    Routine *callee;
    /* How many of the site's instructions lie beyond the one that trapped */
    size_t unretired;
    Node *last_parent, *last_child;     /* caches tally_node() */
    bool is_listed;         /* it is in Tally.links */
    uint64_t count;
    Costs costs;
} Link;

/*
 * Costs that don't come from the journal's entries: a routine's own, at the end
 * of a block of it, or at no line if @block is NULL.
 */
typedef struct SideCount {
    const Block *block;
    const Routine *routine;
    Costs costs;
} SideCount;

/* All threads that have one name, in the processes of one program */
typedef struct ThreadGroup {
    const char *program, *name;
    bool is_listed;         /* it is in Tally.groups */
    Costs costs;
} ThreadGroup;

/* The counts of a Block, and below of a Link, at the time of a snapshot */
typedef struct BlockCount {
    const Block *block;
    uint64_t runs, *exits;
    UserCosts extra;
} BlockCount;

typedef struct LinkCount {
    const Link *link;
    uint64_t count;
    Costs costs;
} LinkCount;

/*
 * What was counted between two dumps. The costs in @contexts are finalized, and
 * each context's function is an index in Code.routines.
 */
typedef struct Snapshot {
    GArray *blocks, *links, *contexts, *sides, *groups;
    Costs not_placed;
    bool has_calls;
} Snapshot;

typedef struct Tally {
    GHashTable *link_set, *node_set, *group_set;
    GHashTable *side_set;   /* of the SideCounts since the last dump */
    /*
     * Those that may have counted since the last dump, so that a dump need
     * not visit the rest. A node is listed after its parent.
     */
    GPtrArray *blocks, *links, *nodes, *sides, *groups;
    Routine *other_calls;
    size_t max_nodes;
    /* Costs that belong to no block. They may be negative for a while. */
    Costs not_placed;
    bool has_excess;    /* blocks were once charged more than the PMU counted */
} Tally;

Tally *tally_new(Routine *other_calls);

/* Finds or creates the link for a call. */
Link *tally_link(Tally *tally, Block *site, Routine *caller, Routine *callee);
/* The same for a trap from inside @site. */
Link *tally_trap_link(Tally *tally, Block *site, size_t unretired,
                      Routine *caller, Routine *callee);
/* The node that @link leads to from @parent, which is NULL for a first frame */
Node *tally_node(Tally *tally, Node *parent, Link *link);

/* Both names must be interned. */
ThreadGroup *tally_group(Tally *tally, const char *program, const char *name);
/* These two return costs for the caller to add to, until the next dump. */
Costs *tally_group_costs(Tally *tally, ThreadGroup *group);
Costs *tally_side_costs(Tally *tally, const Block *block,
                        const Routine *routine);

/* The slow path of tally_use_node() */
void tally_list_node(Tally *tally, Node *node);

/* A block, link or node must pass through these before its counts change. */
static inline Block *tally_use_block(Tally *tally, Block *block)
{
    if (G_UNLIKELY(!block->is_listed)) {
        block->is_listed = true;
        g_ptr_array_add(tally->blocks, block);
    }
    return block;
}

static inline Link *tally_use_link(Tally *tally, Link *link)
{
    if (G_UNLIKELY(!link->is_listed)) {
        link->is_listed = true;
        g_ptr_array_add(tally->links, link);
    }
    return link;
}

static inline Node *tally_use_node(Tally *tally, Node *node)
{
    if (G_UNLIKELY(!node->index)) {
        tally_list_node(tally, node);
    }
    return node;
}

/* Adds each instruction's first cycle, and raises negative costs to 0. */
Costs costs_finalize(Costs costs);

/* Returns the counts so far, and zeroes them. */
Snapshot tally_take_snapshot(Tally *tally, bool with_calls);
void tally_zero(Tally *tally);

/* Adds @more to @snapshot, and frees it. */
void tally_snapshot_append(Snapshot *snapshot, Snapshot *more);
void tally_snapshot_free(Snapshot *snapshot);

#endif
