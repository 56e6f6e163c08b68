/*
 * Follow a thread through calls, jumps, exceptions, coroutines and signals
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_FLOW_H
#define PERFVM_FLOW_H

#include "profiler/call-stack.h"

/* The stacks of a process on which no thread runs */
typedef struct Suspended {
    GHashTable *by_sp;
    GQueue stacks;
} Suspended;

/* All that a signal handler puts aside */
typedef struct Course {
    CallStack *stack;
    Block *last;            /* but for stubs */
    int transfer;           /* the entry that ended it, or ENTRY_BLOCK */
    uint64_t sp;            /* that entry's */
    uint64_t kernel_sp;     /* when it last entered the kernel */
} Course;

typedef struct Flow {
    Course now;
    GArray *interrupted;    /* of Course */
    Suspended *suspended;
    bool has_run;
    bool is_toggled_on;     /* by --collect-atstart and by requests */
} Flow;

/* A new process goes on from its @parent. A new thread has none. */
void flow_init(Flow *flow, Suspended *suspended, const Flow *parent);
void flow_end(Flow *flow);
void suspended_end(Suspended *suspended);

static inline bool flow_is_collecting(const Flow *flow)
{
    return flow->is_toggled_on != (flow->now.stack->regions > 0);
}

/*
 * For a block that follows a transfer, or is another function's. Returns the
 * link of the call that this makes, or NULL.
 */
Link *flow_arrive(Flow *flow, const Block *block);

/* The thread is back in user mode. */
void flow_resume(Flow *flow, uint64_t sp);

#endif
