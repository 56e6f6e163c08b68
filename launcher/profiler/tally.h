/*
 * What has been counted for blocks, calls and chains of calls
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_TALLY_H
#define PERFVM_TALLY_H

#include "profiler/code.h"

/* Here, the cycles of Costs leave out the first of each instruction. */

/* A function under one chain of callers */
typedef struct Node {
    struct Node *parent;
    Routine *routine;
    uint32_t index;         /* in the tally, from 1; or 0 */
    uint32_t depth;
    Costs costs;
} Node;

/* The calls from one block to one function */
typedef struct Link {
    Block *site;            /* these two are NULL where a stack starts */
    Routine *caller;
    Routine *callee;
    Node *last_parent, *last_child;
    bool is_listed;         /* in the tally */
    uint64_t count;
    Costs costs;
} Link;

/* What a Block or a Link had counted */
typedef struct BlockCount {
    const Block *block;
    uint64_t runs, *exits;
    Costs extra;
} BlockCount;

typedef struct LinkCount {
    const Link *link;
    uint64_t count;
    Costs costs;
} LinkCount;

/* Its contexts have routines' indices and whole cycles, as has @kernel. */
typedef struct Tally {
    GArray *blocks, *links, *contexts;
    Costs not_placed, kernel;
    bool has_calls;
} Tally;

/* What no block accounts for. Either may be below 0 for a while. */
extern Costs tally_not_placed, tally_kernel;
/* Whether blocks were ever charged more than the PMU counted */
extern bool tally_has_excess;

void tally_init(void);
Link *tally_link(Block *site, Routine *caller, Routine *callee);
/* Where @link leads from @parent, which is NULL where a stack starts. */
Node *tally_node(Node *parent, Link *link);

void tally_list_block(Block *block);
void tally_list_link(Link *link);
void tally_list_node(Node *node);

/*
 * Call these to add to their counts. A dump then takes time only for what has
 * run since the last.
 */
static inline Block *tally_use_block(Block *block)
{
    if (G_UNLIKELY(!block->is_listed)) {
        tally_list_block(block);
    }
    return block;
}

static inline Link *tally_use_link(Link *link)
{
    if (G_UNLIKELY(!link->is_listed)) {
        tally_list_link(link);
    }
    return link;
}

static inline Node *tally_use_node(Node *node)
{
    if (G_UNLIKELY(!node->index)) {
        tally_list_node(node);
    }
    return node;
}

/* With whole cycles, and none below 0 */
Costs tally_settled(Costs costs);

/* Returns all so far, and starts again from 0. */
Tally tally_take(bool with_calls);
void tally_zero(void);

#endif
