/*
 * Follow a thread through calls, jumps, exceptions, coroutines and signals
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/flow.h"

/* The most that a return pops, or that a call injected by a signal pushes */
#define RETURN_BYTES 64
/* What the dynamic linker's stubs may push on the way to a function */
#define STUB_BYTES 256
#define MAX_FRAME_BYTES (1 << 20)

/*
 * A coroutine may resume in any of this many top frames of its stack, since the
 * calls into the scheduler lie above the frame that continues.
 */
#define RESUMABLE_FRAMES 16
#define MAX_SUSPENDED 50000
#define MAX_INTERRUPTED 64

#define FOR_RESUMABLE(i, stack) \
    for (uint32_t i = (stack)->depth; \
         i-- && (stack)->depth - i <= RESUMABLE_FRAMES;)

static void remove_suspended(SuspendedStacks *suspended, CallStack *stack)
{
    FOR_RESUMABLE(i, stack) {
        void *key = (void *)stack->frames[i].sp;

        if (g_hash_table_lookup(suspended->by_sp, key) == stack) {
            g_hash_table_remove(suspended->by_sp, key);
        }
    }
    g_queue_unlink(&suspended->stacks, &stack->among_suspended);
}

static void drop_oldest(SuspendedStacks *suspended)
{
    CallStack *stack = g_queue_peek_head(&suspended->stacks);

    remove_suspended(suspended, stack);
    call_stack_free(stack);
}

static void switch_stack(Flow *flow, CallStack *next)
{
    SuspendedStacks *suspended = flow->suspended;
    CallStack *stack = flow->now.stack;

    suspended->by_sp = suspended->by_sp ?: g_hash_table_new(NULL, NULL);
    FOR_RESUMABLE(i, stack) {
        g_hash_table_insert(suspended->by_sp, (void *)stack->frames[i].sp,
                            stack);
    }
    g_queue_push_tail_link(&suspended->stacks, &stack->among_suspended);
    if (suspended->stacks.length > MAX_SUSPENDED) {
        drop_oldest(suspended);
    }
    flow->now.stack = next;
}

void suspended_stacks_destroy(SuspendedStacks *suspended)
{
    while (suspended->stacks.length) {
        drop_oldest(suspended);
    }
    g_clear_pointer(&suspended->by_sp, g_hash_table_unref);
}

void flow_init(Flow *flow, CallStacks *stacks, SuspendedStacks *suspended,
               const Flow *parent)
{
    *flow = (Flow) {
        .interrupted = g_array_new(false, false, sizeof(FlowState)),
        .suspended = suspended,
    };
    if (parent) {
        flow->now = parent->now;
    }
    flow->now.stack = parent ? call_stack_copy(parent->now.stack)
                             : call_stack_new(stacks);
}

/* Leaves the signal handler at nesting level @index, and all inside it. */
static void leave_handlers(Flow *flow, size_t index)
{
    for (size_t i = flow->interrupted->len; i-- > index;) {
        call_stack_free(flow->now.stack);
        flow->now = g_array_index(flow->interrupted, FlowState, i);
    }
    g_array_set_size(flow->interrupted, index);
}

void flow_destroy(Flow *flow)
{
    leave_handlers(flow, 0);
    call_stack_free(flow->now.stack);
    g_array_unref(flow->interrupted);
}

/* Only a signal, or its return, makes the kernel change the stack pointer. */
void flow_return_to_user(Flow *flow, uint64_t sp)
{
    FlowState *now = &flow->now;
    CallStacks *stacks = now->stack->owner;
    bool had_run = flow->has_run;

    flow->has_run = true;
    if (sp == now->kernel_sp) {
        return;
    }
    for (size_t i = flow->interrupted->len; i--;) {
        if (g_array_index(flow->interrupted, FlowState, i).kernel_sp - sp <=
            RETURN_BYTES) {
            leave_handlers(flow, i);
            /* Go preempts a goroutine by having the handler inject a call. */
            if (sp != now->kernel_sp) {
                *now = (FlowState) { now->stack, NULL, ENTRY_CALL, sp, sp };
            }
            return;
        }
    }
    if (had_run && flow->interrupted->len < MAX_INTERRUPTED) {
        g_array_append_val(flow->interrupted, *now);
    } else {
        call_stack_free(now->stack);
    }
    *now = (FlowState) { call_stack_new(stacks), .sp = sp, .kernel_sp = sp };
}

static bool returns_to(const Frame *frame, const Block *block, uint64_t sp)
{
    return frame->return_place == block->place && !frame->is_tail &&
           sp - frame->sp <= RETURN_BYTES;
}

static bool resume_suspended(Flow *flow, const Block *block, uint64_t sp)
{
    /* On x86 the return has popped its address, of 4 or 8 bytes. */
    for (int popped = 0; flow->suspended->by_sp && popped <= 8; popped += 4) {
        CallStack *stack = g_hash_table_lookup(flow->suspended->by_sp,
                                               (void *)(sp - popped));

        if (!stack) {
            continue;
        }
        FOR_RESUMABLE(i, stack) {
            if (returns_to(&stack->frames[i], block, sp)) {
                remove_suspended(flow->suspended, stack);
                switch_stack(flow, stack);
                call_stack_pop_to(stack, i);
                return true;
            }
        }
    }
    return false;
}

/*
 * JIT code has no function boundaries yet, so all of it is taken as one here.
 */
static bool is_part_of(const Block *block, const Routine *routine)
{
    return block->routine == routine ||
           (routine && routine->role == ROLE_NAMELESS &&
            block->routine->role == ROLE_NAMELESS);
}

/* Follows an exception or longjmp() into a caller whose frame contains @sp. */
static bool unwind(CallStack *stack, const Block *block, uint64_t sp)
{
    for (uint32_t i = stack->depth; i-- > 1;) {
        const Frame *frame = &stack->frames[i];

        if (!frame->is_tail && frame->sp <= sp && sp <= frame[-1].sp &&
            is_part_of(block, frame->link->caller)) {
            call_stack_pop_to(stack, i);
            return true;
        }
    }
    return false;
}

static bool unwind_from_handler(Flow *flow, const Block *block, uint64_t sp)
{
    for (size_t i = flow->interrupted->len; i--;) {
        CallStack *stack = g_array_index(flow->interrupted, FlowState, i).stack;

        if (unwind(stack, block, sp) ||
            (is_part_of(block, stack->routine) &&
             call_stack_top(stack)->sp - sp < MAX_FRAME_BYTES)) {
            leave_handlers(flow, i);
            return true;
        }
    }
    return false;
}

/* Follows the return from Go's morestack, which has moved all the frames. */
static bool follow_moved_stack(CallStack *stack, const Block *block,
                               uint64_t sp)
{
    FOR_RESUMABLE(i, stack) {
        const Frame *frame = &stack->frames[i];

        if (frame->link->callee->role == ROLE_STACK_MOVER && !frame->is_tail &&
            frame->return_place == block->place && i) {
            /* morestack is called from a prologue, before sp has changed. */
            uint64_t distance = sp - frame[-1].sp;

            call_stack_pop_to(stack, i);
            while (i--) {
                stack->frames[i].sp += distance;
            }
            return true;
        }
    }
    return false;
}

/*
 * Follows a return or jump that does not lead to the caller: a switch of
 * coroutines, an exception, a longjmp() or a move of the stack.
 */
static void follow_nonlocal_transfer(Flow *flow, const Block *block,
                                     int transfer, uint64_t sp)
{
    CallStack *stack = flow->now.stack;
    uint64_t top = call_stack_top(stack)->sp;

    if (!block->is_entry &&
        (resume_suspended(flow, block, sp) || unwind(stack, block, sp) ||
         unwind_from_handler(flow, block, sp) ||
         follow_moved_stack(stack, block, sp))) {
        return;
    }
    if (transfer == ENTRY_RETURN && sp - top <= RETURN_BYTES) {
        call_stack_pop_to(stack, call_stack_return_depth(stack));
    } else if (top - sp > (block->is_entry ? STUB_BYTES : MAX_FRAME_BYTES)) {
        switch_stack(flow, call_stack_new(stack->owner));
    }
}

/*
 * The journal has no entry for a conditional return, just as for any other
 * conditional branch, so recognize one by where it lands.
 */
static void follow_conditional_return(CallStack *stack, const Block *block)
{
    for (uint32_t i = stack->depth; i--;) {
        const Frame *frame = &stack->frames[i];

        if (frame->is_tail) {
            continue;
        }
        if (frame->return_place == block->place) {
            call_stack_pop_to(stack, i);
            return;
        }
        if (frame->link->caller != frame->link->callee) {
            return;
        }
    }
}

static Link *enter_routine(CallStack *stack, Block *site, const Block *block,
                           uint64_t sp, bool was_nonlocal)
{
    Frame frame;

    if (!stack->depth) {
        return call_stack_push(stack, NULL, block->routine, sp, 0);
    }
    /*
     * A nonlocal jump within JIT code counts as a tail call. That is how a JIT
     * replaces the running function with a faster version.
     */
    if (was_nonlocal ? block->routine == stack->routine
                     : is_part_of(block, stack->routine)) {
        return NULL;
    }
    if (stack->routine->role != ROLE_RESOLVER || stack->depth == 1) {
        return call_stack_jump(stack, site, block->routine);
    }
    /* The resolver has jumped to its result: credit the call to its caller. */
    frame = *call_stack_top(stack);
    call_stack_pop_to(stack, stack->depth - 1);
    return frame.is_tail
        ? call_stack_jump(stack, frame.link->site, block->routine)
        : call_stack_push(stack, frame.link->site, block->routine, frame.sp,
                          frame.return_place);
}

Link *flow_enter_block(Flow *flow, const Block *block)
{
    CallStack *stack = flow->now.stack;
    Block *site = flow->now.last;
    int transfer = stack->depth ? flow->now.transfer : ENTRY_BLOCK;
    uint64_t sp = flow->now.sp;
    bool is_nonlocal = false;
    uint32_t depth;

    switch (transfer) {
    case ENTRY_BLOCK:
        if (!block->is_entry && !is_part_of(block, stack->routine)) {
            follow_conditional_return(stack, block);
        }
        break;
    case ENTRY_CALL:
        /* A call to the next instruction only reads the program counter. */
        if (!site || site->place + site->size != block->place ||
            block->routine != site->routine) {
            flow->now.transfer = ENTRY_BLOCK;
            return call_stack_push(stack, site, block->routine, sp,
                                   site ? site->place + site->size : 0);
        }
        break;
    case ENTRY_RETURN:
        depth = call_stack_return_depth(stack);
        is_nonlocal = !returns_to(&stack->frames[depth], block, sp);
        if (!is_nonlocal) {
            call_stack_pop_to(stack, depth);
        }
        break;
    case ENTRY_JUMP_INDIRECT:
        is_nonlocal = sp > call_stack_top(stack)->sp ||
                   !is_part_of(block, stack->routine);
        break;
    }
    if (is_nonlocal) {
        follow_nonlocal_transfer(flow, block, transfer, sp);
    }
    flow->now.transfer = ENTRY_BLOCK;
    return enter_routine(flow->now.stack, site, block, sp, is_nonlocal);
}
