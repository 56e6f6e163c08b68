/*
 * One stack of calls, and the inclusive costs of its frames
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/call-stack.h"

/* No stack is this deep: some calls never return. */
#define MAX_DEPTH (4 << 20)

static GQueue all;
/* The one that Routine.is_running describes */
static CallStack *marked;

static void mark(const CallStack *stack, bool is_running)
{
    for (uint32_t depth = stack ? stack->outermost : 0; depth;
         depth = stack->frames[depth - 1].outer) {
        stack->frames[depth - 1].link->callee->is_running = is_running;
    }
}

static inline void use(CallStack *stack)
{
    if (marked != stack) {
        mark(marked, false);
        mark(stack, true);
        marked = stack;
    }
}

static inline void add_since(Costs *restrict sum, const Costs *restrict start,
                             const Costs *restrict now)
{
    for (int i = 0; i < JOURNAL_EVENTS; i++) {
        sum->of[i] += now->of[i] - start->of[i];
    }
}

static inline void move_to(CallStack *stack, Routine *routine, Node *node)
{
    if (stack->node) {
        add_since(&tally_use_node(stack->node)->costs, &stack->node_start,
                  &stack->clock);
    }
    stack->node_start = stack->clock;
    stack->routine = routine;
    stack->node = node;
}

CallStack *call_stack_new(void)
{
    CallStack *stack = g_new0(CallStack, 1);

    stack->among_all.data = stack->among_suspended.data = stack;
    g_queue_push_tail_link(&all, &stack->among_all);
    return stack;
}

CallStack *call_stack_copy(const CallStack *stack)
{
    CallStack *copy = call_stack_new();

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
    marked = NULL;
    g_queue_unlink(&all, &stack->among_all);
    g_free(stack->frames);
    g_free(stack);
}

Link *call_stack_push(CallStack *stack, Block *site, Routine *callee,
                      uint64_t sp, Place return_place)
{
    Frame *frame;

    use(stack);
    if (stack->depth == MAX_DEPTH) {
        call_stack_pop_to(stack, 0);
    }
    if (stack->depth == stack->room) {
        stack->room = 2 * stack->room + 8;
        stack->frames = g_renew(Frame, stack->frames, stack->room);
    }
    frame = &stack->frames[stack->depth++];
    frame->link = tally_link(stack->routine ? site : NULL, stack->routine,
                             callee);
    frame->node = tally_node(stack->node, frame->link);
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
    move_to(stack, callee, frame->node);
    return frame->link;
}

/* Functions that jump to each other in a circle get one frame each. */
Link *call_stack_jump(CallStack *stack, Block *site, Routine *callee)
{
    Frame *top = call_stack_top(stack);
    Link *link;

    use(stack);
    for (Frame *frame = top; callee->is_running; frame--) {
        if (frame->link->callee == callee) {
            link = tally_link(site, stack->routine, callee);
            move_to(stack, callee, frame->node);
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

    use(stack);
    while (stack->depth > depth) {
        frame = &stack->frames[--stack->depth];
        if (frame->is_outermost) {
            add_since(&tally_use_link(frame->link)->costs, &frame->start,
                      &stack->clock);
            frame->link->callee->is_running = false;
            stack->outermost = frame->outer;
        }
        stack->regions -= frame->is_region;
    }
    if (frame) {
        move_to(stack, frame->link->caller, frame->callers_node);
    }
}

void call_stack_settle_all(void)
{
    for (GList *each = all.head; each; each = each->next) {
        CallStack *stack = each->data;

        move_to(stack, stack->routine, stack->node);
        for (uint32_t depth = stack->outermost; depth;
             depth = stack->frames[depth - 1].outer) {
            Frame *frame = &stack->frames[depth - 1];

            add_since(&tally_use_link(frame->link)->costs, &frame->start,
                      &stack->clock);
            frame->start = stack->clock;
        }
    }
}
