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
    uint32_t index, depth;
    Costs costs;
} Node;

/* The calls from one block to one function */
typedef struct Link {
    Block *site;            /* these two are NULL where a stack starts */
    Routine *caller;
    Routine *callee;
    Node *last_parent, *last_child;
    uint64_t count;
    Costs costs;
} Link;

/* Its rows have routines' indices and whole cycles, and may recur. */
typedef struct Tally {
    GArray *lines, *arcs, *contexts;
    Costs kernel;
} Tally;

/* What no block accounts for. Either may be below 0 for a while. */
extern Costs tally_not_placed, tally_kernel;
/* Whether blocks were ever charged more than the PMU counted */
extern bool tally_has_excess;

void tally_init(void);
Link *tally_link(Block *site, Routine *caller, Routine *callee);
/* Where @link leads from @parent, which is NULL where a stack starts. */
Node *tally_node(Node *parent, Link *link);

/* Returns all so far, and starts again from 0. */
Tally tally_take(bool with_calls);
void tally_zero(void);

#endif
