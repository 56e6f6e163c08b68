/*
 * Follow a thread through calls, jumps, exceptions, coroutines and signals
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_FLOW_H
#define PERFVM_FLOW_H

#include "profiler/call-stack.h"

/* A process's stacks on which no thread runs, such as those of coroutines */
typedef struct SuspendedStacks {
    GHashTable *by_sp;      /* by the stack pointers of their top frames */
    GQueue stacks;          /* the oldest first */
} SuspendedStacks;

/* Where a thread is. A signal handler saves this, and starts afresh. */
typedef struct FlowState {
    CallStack *stack;
    Block *last;            /* the last block that ran and was not a stub */
    int transfer;           /* the ENTRY_* that ended it, or ENTRY_BLOCK */
    uint64_t sp;            /* the stack pointer after that transfer */
    uint64_t kernel_sp;     /* the stack pointer at the last kernel entry */
    const Block *arguments_of;          /* the block that passed @arguments */
    uint64_t arguments[JOURNAL_ARGUMENTS];
    uint64_t result, earlier_result;    /* of the last two returns */
} FlowState;

typedef struct Flow {
    FlowState now;
    GArray *interrupted;    /* of FlowState, one for each running handler */
    SuspendedStacks *suspended;
    bool has_run;
    bool is_toggled_on;     /* by --collect-atstart and by requests */
} Flow;

/*
 * A forked child continues with its @parent's calls. A new thread or program
 * has no @parent, and starts with an empty stack.
 */
void flow_init(Flow *flow, CallStacks *stacks, SuspendedStacks *suspended,
               const Flow *parent);
void flow_destroy(Flow *flow);
void suspended_stacks_destroy(SuspendedStacks *suspended);

static inline bool flow_is_collecting(const Flow *flow)
{
    return flow->is_toggled_on != (flow->now.stack->regions > 0);
}

/*
 * Updates the call stack for a @block that follows a call, return or indirect
 * jump, or that lies in another function than the last. Returns the link of the
 * call that entered @block, or NULL if there was none.
 */
Link *flow_enter_block(Flow *flow, const Block *block);

/* Notes a return to user mode, which may enter or leave a signal handler. */
void flow_return_to_user(Flow *flow, uint64_t sp);

#endif
