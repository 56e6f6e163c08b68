/*
 * Count allocations from the calls of an allocator, and find the peak
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_HEAP_H
#define PERFVM_HEAP_H

#include "profiler/flow.h"

typedef struct Heap Heap;

/* One process's part of the heap. It starts zeroed. */
typedef struct ProcessHeap {
    Heap *heap;
    GHashTable *blocks;     /* by address */
    bool has_allocator;     /* it has called one that we know */
    bool has_taken_memory;  /* from the kernel, before that */
    bool has_guessed;       /* the address of a block */
} ProcessHeap;

/* A thread's call of an allocator, until it returns */
typedef struct AllocatorCall {
    Allocator allocator;
    uint64_t arguments[JOURNAL_ARGUMENTS];
    struct Origin *origin;  /* NULL if the call doesn't count */
} AllocatorCall;

Heap *heap_new(Tally *tally);

/* The top frame of @now is that of an allocator, which has just been called. */
void heap_enter(Heap *heap, ProcessHeap *process, AllocatorCall *call,
                const FlowState *now, bool counts);
/* The allocator has been left by this kind of @transfer. */
void heap_leave(Heap *heap, ProcessHeap *process, const AllocatorCall *call,
                const FlowState *now, int transfer, ThreadGroup *group);

/* The process asks the kernel for memory, from the block now->last. */
void heap_note_mapping(Heap *heap, ProcessHeap *process, const FlowState *now);
/* Some allocations can't be seen, so that none is measured. */
void heap_give_up(Heap *heap, const char *reason);
void heap_end_process(ProcessHeap *process);

/* Moves the counts to the tally, and starts again from an empty heap. */
void heap_settle(Heap *heap);

/* Why the heap's @event is not measured, or NULL if it is */
const char *heap_why_unmeasured(const Heap *heap, int event);

#endif
