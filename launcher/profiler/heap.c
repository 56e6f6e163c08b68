/*
 * Count allocations from the calls of an allocator, and find the peak
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/heap.h"

/* Past this many origins, new ones leave out their callers. */
#define MAX_ORIGINS (1 << 18)
#define MAX_LINKS MAX_CONTEXT_DEPTH

/* A place that allocates, under one chain of calls */
typedef struct Origin {
    uint64_t allocations, bytes, live;
    /*
     * What was live at the peak is saved only when it is about to change. So
     * unless @peak_number is the heap's, it is @live.
     */
    uint64_t live_at_peak, peak_number;
    bool is_listed;         /* it is in Heap.listed */

    /* The rest is its identity. */
    guint hash;
    uint32_t link_count;
    Block *site;
    Node *node;
    Link *links[];
} Origin;

typedef struct HeapBlock {
    Origin *origin;
    uint64_t size;
    uint64_t period;        /* it is live only in this one */
} HeapBlock;

struct Heap {
    Tally *tally;
    GHashTable *origins;
    GPtrArray *listed;      /* the origins that have counted in this period */
    Origin *key;            /* has room for MAX_LINKS */
    uint64_t period;        /* between two dumps; from 1 */
    uint64_t live, peak, peak_number;
    size_t unseen_processes;    /* that take memory, but call no allocator */
    const char *why_unseen;
    bool has_lost_address;
};

static guint hash_origin(const void *key)
{
    return ((const Origin *)key)->hash;
}

static size_t size_of_origin(const Origin *origin)
{
    return sizeof(*origin) + origin->link_count * sizeof(Link *);
}

static gboolean are_same_origin(const void *first, const void *second)
{
    const Origin *a = first, *b = second;

    return a->link_count == b->link_count &&
           !memcmp(&a->site, &b->site,
                   size_of_origin(a) - offsetof(Origin, site));
}

Heap *heap_new(Tally *tally)
{
    Heap heap = {
        tally, g_hash_table_new(hash_origin, are_same_origin),
        g_ptr_array_new(),
        g_malloc0(sizeof(Origin) + MAX_LINKS * sizeof(Link *)), .period = 1
    };

    return g_memdup2(&heap, sizeof(heap));
}

/* The origin of the call that made the top frame of @stack */
static Origin *find_origin(Heap *heap, const CallStack *stack)
{
    const Frame *top = call_stack_top(stack);
    Origin *key = heap->key, *origin;
    uint64_t hash = (uintptr_t)top->link->site;

    key->site = top->link->site;
    key->node = top->callers_node;
    key->link_count = 0;
    FOR_EACH_OUTERMOST(depth, stack) {
        if (depth < stack->depth && key->link_count < MAX_LINKS) {
            Link *link = stack->frames[depth - 1].link;

            key->links[key->link_count++] = link;
            hash = (hash >> 3) + hash * 33 + (uintptr_t)link;
        }
    }
    key->hash = hash ^ hash >> 32;
    origin = g_hash_table_lookup(heap->origins, key);
    if (!origin && g_hash_table_size(heap->origins) >= MAX_ORIGINS) {
        key->link_count = 0;
        key->hash = ((uintptr_t)key->site * 31 + (uintptr_t)key->node) / 8;
        origin = g_hash_table_lookup(heap->origins, key);
    }
    if (!origin) {
        origin = g_memdup2(key, size_of_origin(key));
        g_hash_table_add(heap->origins, origin);
    }
    return origin;
}

static uint64_t live_at_peak(const Heap *heap, const Origin *origin)
{
    return origin->peak_number == heap->peak_number ? origin->live_at_peak
                                                    : origin->live;
}

static void add_live(Heap *heap, Origin *origin, int64_t bytes)
{
    origin->live_at_peak = live_at_peak(heap, origin);
    origin->peak_number = heap->peak_number;
    origin->live += bytes;
    heap->live += bytes;
    if (heap->live > heap->peak) {
        heap->peak = heap->live;
        heap->peak_number++;
    }
}

static void release(Heap *heap, const HeapBlock *block)
{
    if (block->period == heap->period) {
        add_live(heap, block->origin, -block->size);
    }
}

static void free_block(ProcessHeap *process, uint64_t address)
{
    g_autofree HeapBlock *block = NULL;

    if (g_hash_table_steal_extended(process->blocks, (void *)address, NULL,
                                    (void **)&block)) {
        release(process->heap, block);
    } else if (address && process->has_guessed) {
        process->heap->has_lost_address = true;
    }
}

static void add_block(ProcessHeap *process, uint64_t address, uint64_t size,
                      Origin *origin, ThreadGroup *group)
{
    Heap *heap = process->heap;
    HeapBlock *block = g_hash_table_lookup(process->blocks, (void *)address);
    Costs *costs;

    if (block) {
        release(heap, block);
    } else {
        block = g_new(HeapBlock, 1);
        g_hash_table_insert(process->blocks, (void *)address, block);
    }
    /* Even an empty block needs an address of its own. DHAT counts it so. */
    *block = (HeapBlock) { origin, MAX(size, 1), origin ? heap->period : 0 };
    if (!origin) {
        return;
    }
    if (!origin->is_listed) {
        origin->is_listed = true;
        g_ptr_array_add(heap->listed, origin);
    }
    origin->allocations++;
    origin->bytes += block->size;
    add_live(heap, origin, block->size);
    costs = tally_group_costs(heap->tally, group);
    costs->of[EVENT_ALLOCATIONS]++;
    costs->of[EVENT_ALLOCATED_BYTES] += block->size;
}

void heap_enter(Heap *heap, ProcessHeap *process, AllocatorCall *call,
                const FlowState *now, bool counts)
{
    *call = (AllocatorCall) { now->stack->routine->allocator };
    if (call->allocator == ALLOCATOR_RUNTIME) {
        heap_give_up(heap, "the language's runtime has a heap of its own");
        return;
    }
    if (!now->last || now->arguments_of != now->last) {
        heap_give_up(heap, "a conditional branch leads into the allocator");
        return;
    }
    if (!process->blocks) {
        process->heap = heap;
        process->blocks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    }
    heap->unseen_processes -= process->has_taken_memory;
    process->has_taken_memory = false;
    process->has_allocator = true;
    memcpy(call->arguments, now->arguments, sizeof(call->arguments));
    if (call->allocator == ALLOCATOR_FREE) {
        free_block(process, call->arguments[0]);
    } else if (counts) {
        call->origin = find_origin(heap, now->stack);
    }
    call_stack_watch(now->stack, WATCH_ALLOCATOR);
}

static uint64_t size_asked(const AllocatorCall *call)
{
    switch (call->allocator) {
    case ALLOCATOR_CALLOC:
        return call->arguments[0] * call->arguments[1];
    case ALLOCATOR_REALLOC:
    case ALLOCATOR_MEMALIGN:
        return call->arguments[1];
    case ALLOCATOR_POSIX_MEMALIGN:
        return call->arguments[2];
    default:
        return call->arguments[0];
    }
}

void heap_leave(Heap *heap, ProcessHeap *process, const AllocatorCall *call,
                const FlowState *now, int transfer, ThreadGroup *group)
{
    uint64_t address = now->result, size = size_asked(call);

    /* An exception leaves by an indirect jump, and has allocated nothing. */
    if (call->allocator == ALLOCATOR_FREE || transfer == ENTRY_JUMP_INDIRECT ||
        !process->blocks) {
        return;
    }
    if (transfer != ENTRY_RETURN) {
        heap_give_up(heap, "the allocator returns by a conditional branch");
        return;
    }
    /*
     * This one stores the address, which the journal doesn't show. Its last
     * callee usually returns it. If not, free() will tell.
     */
    if (call->allocator == ALLOCATOR_POSIX_MEMALIGN) {
        address = (uint32_t)now->result ? 0 : now->earlier_result ?: 1;
        process->has_guessed = true;
        heap->has_lost_address |=
            g_hash_table_contains(process->blocks, (void *)address);
    }
    if (call->allocator == ALLOCATOR_REALLOC && (address || !size)) {
        free_block(process, call->arguments[0]);
    }
    if (address) {
        add_block(process, address, size, call->origin, group);
    }
}

void heap_note_mapping(Heap *heap, ProcessHeap *process, const FlowState *now)
{
    const char *file = now->last ? now->last->routine->file : "ld-";

    if (!process->has_allocator && !process->has_taken_memory &&
        !g_str_has_prefix(file, "ld-") && !g_str_has_prefix(file, "ld64.")) {
        process->has_taken_memory = true;
        heap->unseen_processes++;
    }
}

void heap_give_up(Heap *heap, const char *reason)
{
    heap->why_unseen = heap->why_unseen ?: reason;
}

void heap_end_process(ProcessHeap *process)
{
    GHashTableIter each;
    void *block;

    if (process->blocks) {
        for (g_hash_table_iter_init(&each, process->blocks);
             g_hash_table_iter_next(&each, NULL, &block);) {
            release(process->heap, block);
        }
        g_hash_table_unref(process->blocks);
    }
}

static void charge_origin(Heap *heap, const Origin *origin)
{
    Tally *tally = heap->tally;
    Costs costs = { {
        [EVENT_ALLOCATIONS] = origin->allocations,
        [EVENT_ALLOCATED_BYTES] = origin->bytes,
        [EVENT_PEAK_HEAP_BYTES] = live_at_peak(heap, origin),
    } };

    if (!origin->site || !origin->node) {
        costs_add(&tally->not_placed, &costs);
        return;
    }
    costs_add(tally_side_costs(tally, origin->site, origin->site->routine),
              &costs);
    costs_add(&tally_use_node(tally, origin->node)->costs, &costs);
    for (uint32_t i = 0; i < origin->link_count; i++) {
        costs_add(&tally_use_link(tally, origin->links[i])->costs, &costs);
    }
}

void heap_settle(Heap *heap)
{
    for (size_t i = 0; i < heap->listed->len; i++) {
        Origin *origin = heap->listed->pdata[i];

        charge_origin(heap, origin);
        memset(origin, 0, offsetof(Origin, hash));
    }
    g_ptr_array_set_size(heap->listed, 0);
    heap->live = heap->peak = 0;
    heap->period++;
}

const char *heap_why_unmeasured(const Heap *heap, int event)
{
    if (heap->why_unseen) {
        return heap->why_unseen;
    }
    if (heap->unseen_processes) {
        return "a program takes memory with no allocator whose symbols we know";
    }
    return event == EVENT_PEAK_HEAP_BYTES && heap->has_lost_address
           ? "the blocks of posix_memalign() could not be followed" : NULL;
}
