/*
 * Keep a shadow call stack, and charge inclusive costs to its frames
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CALL_STACK_H
#define PERFVM_CALL_STACK_H

#include "profiler/tally.h"

typedef struct Frame {
    Link *link;
    Node *node, *callers_node;
    uint64_t sp;            /* the stack pointer on entry to the callee */
    Place return_place;
    uint32_t outer;         /* if outermost: the depth of the next such below */
    bool is_outermost;      /* its function has no other frame below */
    bool is_region;         /* its function matched --only on entry */
    bool is_tail;           /* it was jumped to, and returns with its caller */
    Costs start;            /* if outermost: the clock on entry */
} Frame;

/* The stacks of all threads, signal handlers and coroutines */
typedef struct CallStacks {
    Tally *tally;
    GQueue all;
    struct CallStack *marked;   /* the one that Routine.is_running describes */
} CallStacks;

typedef struct CallStack {
    CallStacks *owner;
    /* the running function; NULL if there is no frame */
    Routine *routine;
    Node *node;
    Costs clock;            /* all that was counted on this stack */
    Costs node_start;       /* the clock when @node became current */
    Frame *frames;
    uint32_t depth, room;
    uint32_t outermost;     /* the depth of the top outermost frame */
    uint32_t regions;       /* how many frames match --only */
    GList among_all, among_suspended;
} CallStack;

CallStack *call_stack_new(CallStacks *owner);
/* Copies a stack for a forked child, whose frames have cost nothing yet. */
CallStack *call_stack_copy(const CallStack *stack);
/* Charges the calls that are still under way, as if they had returned. */
void call_stack_free(CallStack *stack);

static inline Frame *call_stack_top(const CallStack *stack)
{
    return &stack->frames[stack->depth - 1];
}

/* Follow a call, or a tail call. Both return the link that is to count it. */
Link *call_stack_push(CallStack *stack, Block *site, Routine *callee,
                      uint64_t sp, Place return_place);
Link *call_stack_jump(CallStack *stack, Block *site, Routine *callee);

void call_stack_pop_to(CallStack *stack, uint32_t depth);

/* The depth after the running function returns */
static inline uint32_t call_stack_return_depth(const CallStack *stack)
{
    uint32_t depth = stack->depth - 1;

    while (stack->frames[depth].is_tail) {
        depth--;
    }
    return depth;
}

/* Charges what the unfinished calls have cost so far, as a dump needs. */
void call_stacks_settle(CallStacks *stacks);

#endif
