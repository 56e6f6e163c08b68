/*
 * Keep a shadow call stack, and charge inclusive costs to its frames
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/call-stack.h"

/*
 * No real stack is this deep. A shadow stack that reaches it is full of calls
 * that will never return, and is emptied.
 */
#define MAX_DEPTH (4 << 20)

static void mark_routines(const CallStack *stack, bool is_running)
{
    for (uint32_t depth = stack ? stack->outermost : 0; depth;
         depth = stack->frames[depth - 1].outer) {
        stack->frames[depth - 1].link->callee->is_running = is_running;
    }
}

/* Makes Routine.is_running describe @stack. */
static inline void make_marked(CallStack *stack)
{
    CallStacks *owner = stack->owner;

    if (owner->marked != stack) {
        mark_routines(owner->marked, false);
        mark_routines(stack, true);
        owner->marked = stack;
    }
}

static inline void add_since(Costs *restrict sum,
                             const UserCosts *restrict start,
                             const UserCosts *restrict now)
{
    for (int i = 0; i < JOURNAL_EVENTS; i++) {
        sum->of[i] += now->of[i] - start->of[i];
    }
}

/* Charges the current node for the time that it was current, and leaves it. */
static inline void switch_node(CallStack *stack, Routine *routine, Node *node)
{
    if (stack->node) {
        add_since(&tally_use_node(stack->owner->tally, stack->node)->costs,
                  &stack->node_start, &stack->clock);
    }
    stack->node_start = stack->clock;
    stack->routine = routine;
    stack->node = node;
}

static inline void charge_frame(const CallStack *stack, const Frame *frame)
{
    add_since(&tally_use_link(stack->owner->tally, frame->link)->costs,
              &frame->start, &stack->clock);
}

CallStack *call_stack_new(CallStacks *owner)
{
    CallStack *stack = g_new0(CallStack, 1);

    stack->owner = owner;
    stack->among_all.data = stack->among_suspended.data = stack;
    g_queue_push_tail_link(&owner->all, &stack->among_all);
    return stack;
}

CallStack *call_stack_copy(const CallStack *stack)
{
    CallStack *copy = call_stack_new(stack->owner);

    copy->routine = stack->routine;
    copy->node = stack->node;
    copy->frames = g_memdup2(stack->frames, stack->depth * sizeof(Frame));
    copy->depth = copy->room = stack->depth;
    copy->outermost = stack->outermost;
    copy->regions = stack->regions;
    for (uint32_t i = 0; i < copy->depth; i++) {
        copy->frames[i].start = copy->clock;
    }
    return copy;
}

void call_stack_free(CallStack *stack)
{
    call_stack_pop_to(stack, 0);
    stack->owner->marked = NULL;
    g_queue_unlink(&stack->owner->all, &stack->among_all);
    g_free(stack->frames);
    g_free(stack);
}

Link *call_stack_push(CallStack *stack, Block *site, Routine *callee,
                      uint64_t sp, Place return_place)
{
    Tally *tally = stack->owner->tally;
    Frame *frame;

    make_marked(stack);
    if (stack->depth == MAX_DEPTH) {
        call_stack_pop_to(stack, 0);
    }
    if (stack->depth == stack->room) {
        stack->room = 2 * stack->room + 8;
        stack->frames = g_renew(Frame, stack->frames, stack->room);
    }
    frame = &stack->frames[stack->depth++];
    frame->link = tally_link(tally, stack->routine ? site : NULL,
                             stack->routine, callee);
    frame->node = tally_node(tally, stack->node, frame->link);
    frame->callers_node = stack->node;
    frame->sp = sp;
    frame->return_place = return_place;
    frame->is_tail = false;
    frame->is_outermost = !callee->is_running;
    if (frame->is_outermost) {
        frame->start = stack->clock;
        frame->outer = stack->outermost;
        stack->outermost = stack->depth;
        callee->is_running = true;
    }
    frame->is_region = callee->is_region;
    stack->regions += frame->is_region;
    switch_node(stack, callee, frame->node);
    return frame->link;
}

/*
 * A tail call to a function that is already in the chain of tail calls reuses
 * its frame. Otherwise a cycle of such calls would grow the stack for ever.
 */
Link *call_stack_jump(CallStack *stack, Block *site, Routine *callee)
{
    Frame *top = call_stack_top(stack);
    Link *link;

    make_marked(stack);
    for (Frame *frame = top; callee->is_running; frame--) {
        if (frame->link->callee == callee) {
            link = tally_link(stack->owner->tally, site, stack->routine,
                              callee);
            switch_node(stack, callee, frame->node);
            return link;
        }
        if (!frame->is_tail) {
            break;
        }
    }
    link = call_stack_push(stack, site, callee, top->sp, top->return_place);
    call_stack_top(stack)->is_tail = stack->depth > 1;
    return link;
}

void call_stack_pop_to(CallStack *stack, uint32_t depth)
{
    Frame *frame = NULL;

    make_marked(stack);
    while (stack->depth > depth) {
        frame = &stack->frames[--stack->depth];
        if (frame->is_outermost) {
            charge_frame(stack, frame);
            frame->link->callee->is_running = false;
            stack->outermost = frame->outer;
        }
        stack->regions -= frame->is_region;
    }
    if (frame) {
        switch_node(stack, frame->link->caller, frame->callers_node);
    }
}

static void set_watched(CallStack *stack, Watch watch, uint32_t depth)
{
    stack->watched[watch] = depth;
    stack->deepest_watched = 0;
    for (int i = 0; i < WATCHES; i++) {
        stack->deepest_watched = MAX(stack->deepest_watched, stack->watched[i]);
    }
}

void call_stack_watch(CallStack *stack, Watch watch)
{
    set_watched(stack, watch, stack->depth);
}

bool call_stack_has_left(CallStack *stack, Watch watch)
{
    if (stack->depth >= stack->watched[watch]) {
        return false;
    }
    set_watched(stack, watch, 0);
    return true;
}

void call_stacks_settle(CallStacks *stacks)
{
    for (GList *each = stacks->all.head; each; each = each->next) {
        CallStack *stack = each->data;

        switch_node(stack, stack->routine, stack->node);
        FOR_EACH_OUTERMOST(depth, stack) {
            Frame *frame = &stack->frames[depth - 1];

            charge_frame(stack, frame);
            frame->start = stack->clock;
        }
    }
}
