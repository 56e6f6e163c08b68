/*
 * One stack of calls, and the inclusive costs of its frames
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CALL_STACK_H
#define PERFVM_CALL_STACK_H

#include "profiler/tally.h"

typedef struct Frame {
    Link *link;
    Node *node, *callers_node;
    uint64_t sp;            /* as the callee starts */
    Place return_place;
    uint32_t outer;         /* if outermost: the depth of the last such frame */
    bool is_outermost;      /* its function has no other frame below */
    bool is_region;         /* its function was, as it started */
    bool is_tail;           /* it was jumped to, and returns with its caller */
    Costs start;
} Frame;

typedef struct CallStack {
    Routine *routine;       /* that runs now; NULL if there is no frame */
    Node *node;
    Costs clock;            /* all that was counted on this stack */
    Costs node_start;
    Frame *frames;
    uint32_t depth, room;
    uint32_t outermost;     /* the depth of the last such frame */
    uint32_t regions;       /* frames that --only names */
    GList among_all, among_suspended;
} CallStack;

CallStack *call_stack_new(void);
/* For a new process, which has cost nothing yet. */
CallStack *call_stack_copy(const CallStack *stack);
/* Its calls end here. */
void call_stack_free(CallStack *stack);

static inline Frame *call_stack_top(const CallStack *stack)
{
    return &stack->frames[stack->depth - 1];
}

/* These two return the link whose count is to grow. */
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

/* Brings the tally up to date with the calls that are under way. */
void call_stack_settle_all(void);

#endif
