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
    UserCosts start;        /* if outermost: the clock on entry */
} Frame;

/* The stacks of all threads, signal handlers and coroutines */
typedef struct CallStacks {
    Tally *tally;
    GQueue all;
    struct CallStack *marked;   /* the one that Routine.is_running describes */
} CallStacks;

/* The kinds of call whose return someone waits for */
typedef enum Watch { WATCH_ALLOCATOR, WATCH_TIMER, WATCH_SCOPE, WATCHES } Watch;

typedef struct CallStack {
    CallStacks *owner;
    /* the running function; NULL if there is no frame */
    Routine *routine;
    Node *node;
    UserCosts clock;        /* all that was counted on this stack */
    UserCosts node_start;   /* the clock when @node became current */
    Frame *frames;
    uint32_t depth, room;
    uint32_t outermost;     /* the depth of the top outermost frame */
    uint32_t regions;       /* how many frames match --only */
    uint32_t watched[WATCHES];  /* the depth of each such call, or 0 */
    uint32_t deepest_watched;
    uint8_t timer_roles;        /* what the return from WATCH_TIMER is to do */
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

/* Watches the top frame. */
void call_stack_watch(CallStack *stack, Watch watch);
/* Returns true once, after the watched frame has gone. */
bool call_stack_has_left(CallStack *stack, Watch watch);

/* The depths of the frames whose calls have inclusive costs, from the top */
#define FOR_EACH_OUTERMOST(depth, stack) \
    for (uint32_t depth = (stack)->outermost; depth; \
         depth = (stack)->frames[depth - 1].outer)

/* Charges what the unfinished calls have cost so far, as a dump needs. */
void call_stacks_settle(CallStacks *stacks);

#endif
