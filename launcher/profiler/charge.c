/*
 * Charge the journal's entries to blocks and calls
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/charge.h"

/* Python takes a lock within this many instructions of reading the clock. */
#define LOCK_INSNS 200

/* What the blocks have cost since it was last added to the CPU and thread */
typedef struct Stretch {
    UserCosts costs;
    bool counts;
} Stretch;

/* This part of the answer changes only at a request or a watched call. */
static bool is_open(const Charge *charge)
{
    return charge->is_instrumenting && charge->thread->is_selected &&
           harness_lets_count(charge->harness, charge->thread);
}

bool charge_counts(const Charge *charge)
{
    return is_open(charge) && flow_is_collecting(&charge->thread->flow);
}

static bool is_counting(const Charge *charge)
{
    return charge->is_open && flow_is_collecting(&charge->thread->flow);
}

static void add_weight(UserCosts *costs, uint64_t weight)
{
    costs->of[JOURNAL_INSNS] += (uint32_t)weight;
    costs->of[JOURNAL_BRANCHES] += weight >> 32;
}

static void end_stretch(const Charge *charge, Stretch *stretch)
{
    for (int i = 0; i < JOURNAL_EVENTS; i++) {
        charge->meter->seen.of[i] += stretch->costs.of[i];
    }
    if (stretch->counts) {
        Costs *costs = tally_group_costs(charge->tally, charge->thread->group);

        for (int i = 0; i < JOURNAL_EVENTS; i++) {
            costs->of[i] += stretch->costs.of[i];
        }
    }
    stretch->costs = (UserCosts) { { 0 } };
}

static inline void charge_cost(const Charge *charge, Stretch *stretch,
                               Block *block, unsigned event, int64_t amount)
{
    if (block && event < JOURNAL_EVENTS) {
        stretch->costs.of[event] += amount;
        if (stretch->counts) {
            charge->thread->flow.now.stack->clock.of[event] += amount;
            tally_use_block(charge->tally, block)->extra.of[event] += amount;
        }
    }
}

/* The block that ran last didn't get to its last @insns instructions. */
static void refund(const Charge *charge, Stretch *stretch, int64_t insns)
{
    Block *block = charge->thread->flow.now.last;
    const Block *ran = charge->thread->stub ?: block;

    if (!block) {
        return;
    }
    charge->thread->unretired = ran == block ? insns - 1 : 0;
    charge_cost(charge, stretch, block, JOURNAL_INSNS, -insns);
    charge_cost(charge, stretch, block, JOURNAL_BRANCHES, -ran->has_branch);
    /*
     * Record where the block stopped, so that the refund comes off the lines
     * that didn't run, and not off its last line.
     */
    if (ran == block && insns <= block->insns && stretch->counts) {
        block->exits = block->exits ?: g_new0(uint64_t, block->insns);
        block->exits[block->insns - insns]++;
        block->extra.of[JOURNAL_INSNS] += insns;
        block->extra.of[JOURNAL_BRANCHES] += block->has_branch;
    }
}

/*
 * Charges the causes of the blocks in the words before @end. The words from
 * @first on are all plain blocks, and follow the last block of the thread.
 */
static inline const uint64_t *
charge_causes(const Charge *charge, Stretch *stretch, const uint64_t *cause,
              const uint32_t *words, size_t first, size_t end)
{
    for (size_t position; (position = *cause >> CAUSE_POSITION_SHIFT) <= end;
         cause++) {
        Block *block = position > first
                       ? charge->blocks->pdata[words[position - 1]]
                       : charge->thread->flow.now.last;

        for (unsigned events = (uint16_t)(*cause >> CAUSE_EVENTS_SHIFT); events;
             events &= events - 1) {
            charge_cost(charge, stretch, block, __builtin_ctz(events),
                        (uint32_t)*cause);
        }
    }
    return cause;
}

void charge_keep_causes(Meter *meter, int log, const uint64_t *causes,
                        size_t count)
{
    GArray *kept = meter->causes[log] ?:
                   g_array_new(false, false, sizeof(*causes));

    g_array_remove_range(kept, 0, meter->used_causes[log]);
    meter->used_causes[log] = 0;
    meter->causes[log] = g_array_append_vals(kept, causes, count);
}

/* Returns the next list of causes, which ends with END_OF_CAUSES. */
static const uint64_t *next_causes(const Meter *meter, int log)
{
    static const uint64_t none = END_OF_CAUSES;
    const GArray *kept = meter->causes[log];

    return kept && meter->used_causes[log] < kept->len
           ? &g_array_index(kept, uint64_t, meter->used_causes[log]) : &none;
}

/* @cause is any one of the list that next_causes() has returned. */
static void drop_causes(Meter *meter, int log, const uint64_t *cause)
{
    const GArray *kept = meter->causes[log];

    if (kept && meter->used_causes[log] < kept->len) {
        while (*cause != END_OF_CAUSES) {
            cause++;
        }
        meter->used_causes[log] = cause + 1 - (uint64_t *)kept->data;
    }
}

static void apply_other_entry(const Charge *charge, Stretch *stretch,
                              uint64_t entry, bool follows_kernel)
{
    FlowState *now = &charge->thread->flow.now;
    uint64_t type = entry >> ENTRY_TYPE_SHIFT, value = entry & ENTRY_VALUE_MASK;
    int32_t amount = value;

    if (type == ENTRY_COST && value >> 32 == JOURNAL_INSNS && amount < 0) {
        refund(charge, stretch, -(int64_t)amount);
    } else if (type == ENTRY_COST) {
        charge_cost(charge, stretch, now->last, value >> 32, amount);
    } else if (type == ENTRY_KERNEL) {
        now->kernel_sp = value;
    } else if (type == ENTRY_LEFT_USER_MODE) {
        now->kernel_sp = follows_kernel ? now->kernel_sp : value;
    } else if (type != ENTRY_JUMP &&
               (!charge->thread->stub || now->transfer != ENTRY_CALL)) {
        /* A stub's jump is ignored: it completes the call that reached it. */
        now->transfer = type;
        now->sp = value;
    }
}

/*
 * Keeps the registers that follow an entry of this @type, in the @room words
 * at @words. Returns how many words they take.
 */
static inline size_t take_registers(FlowState *now, uint32_t type,
                                    const uint32_t *words, size_t room)
{
    size_t size = 0;

    if (type == ENTRY_RETURN && room >= 2) {
        now->earlier_result = now->result;
        memcpy(&now->result, words, size = sizeof(now->result));
    } else if (type >= ENTRY_CALL && type <= ENTRY_JUMP_INDIRECT &&
               room >= 2 * JOURNAL_ARGUMENTS) {
        now->arguments_of = now->last;
        memcpy(now->arguments, words, size = sizeof(now->arguments));
    }
    return size / sizeof(*words);
}

/*
 * Tells the heap and the harness of a call that they care about, which @link
 * has made, or of the end of one, by @transfer.
 */
static __attribute__((noinline))
void follow_watched_call(Charge *charge, const Link *link, int transfer)
{
    Thread *thread = charge->thread;
    Process *process = thread->process;
    FlowState *now = &thread->flow.now;

    if (call_stack_has_left(now->stack, WATCH_ALLOCATOR)) {
        heap_leave(charge->heap, &process->heap, &thread->allocator_call, now,
                   transfer, thread->group);
    }
    harness_check_returns(charge->harness, thread);
    if (link && !link->callee->allocator) {
        harness_enter(charge->harness, thread);
    }
    charge->is_open = is_open(charge);
    if (link && link->callee->allocator && process->is_selected &&
        process->machine && !now->stack->watched[WATCH_ALLOCATOR]) {
        heap_enter(charge->heap, &process->heap, &thread->allocator_call, now,
                   is_counting(charge));
    }
}

static inline void enter_function(Charge *charge, Block *block,
                                  Stretch *stretch)
{
    Flow *flow = &charge->thread->flow;
    int transfer = flow->now.transfer;
    Link *link = flow_enter_block(flow, block);
    const CallStack *stack = flow->now.stack;
    bool is_watched = link && link->callee->is_watched;

    if (G_UNLIKELY(is_watched || stack->depth < stack->deepest_watched)) {
        end_stretch(charge, stretch);
        follow_watched_call(charge, is_watched ? link : NULL, transfer);
    }
    if (G_UNLIKELY(is_counting(charge) != stretch->counts)) {
        end_stretch(charge, stretch);
        stretch->counts = !stretch->counts;
    }
    if (link) {
        tally_use_link(charge->tally, link)->count += stretch->counts;
    }
}

/* The vDSO also makes random bytes, and glibc asks it how at every start. */
static bool is_clock_read(const Block *block, const Block *last)
{
    return block->is_in_vdso && last && !last->is_in_vdso &&
           !strstr(last->routine->name ?: "", "getrandom");
}

/*
 * Python 3.11 reads the clock for the deadline of every lock, even a free one.
 * Such a read decides nothing, and must not cost every script a second run.
 */
static void follow_clock(const Charge *charge, const Block *block,
                         const Stretch *stretch)
{
    Meter *meter = charge->meter;
    uint64_t insns = meter->seen.of[JOURNAL_INSNS] +
                     stretch->costs.of[JOURNAL_INSNS];

    if (is_clock_read(block, charge->thread->flow.now.last)) {
        meter->clock_reads++;
        meter->recent_until = insns + LOCK_INSNS;
    } else if (block->takes_semaphore && insns < meter->recent_until &&
               g_str_has_prefix(charge->thread->process->executable ?: "",
                                "python")) {
        meter->clock_reads--;
        meter->recent_until = 0;
    }
}

/* Without calls, all blocks are plain in this one routine. */
static const Routine anywhere;

static inline void count_weight(const Charge *charge, Stretch *stretch,
                                uint64_t weight)
{
    add_weight(&stretch->costs, weight);
    if (stretch->counts) {
        add_weight(&charge->thread->flow.now.stack->clock, weight);
    }
}

static inline void run_block(Charge *charge, Block *block, Stretch *stretch)
{
    Thread *thread = charge->thread;
    FlowState *now = &thread->flow.now;

    thread->stub = NULL;
    if (G_UNLIKELY(block->routine->role == ROLE_STUB) && now->last) {
        thread->stub = block;
        if (stretch->counts) {
            add_weight(&tally_use_block(charge->tally, now->last)->extra,
                       block->weight);
        }
    } else {
        if (charge->follows_calls &&
            (now->transfer || block->routine != now->stack->routine)) {
            enter_function(charge, block, stretch);
        }
        if (G_UNLIKELY(block->is_in_vdso || block->takes_semaphore)) {
            follow_clock(charge, block, stretch);
        } else if (block->routine->role != ROLE_STUB) {
            block->plain_in = charge->follows_calls ? block->routine
                                                    : &anywhere;
        }
        now->last = block;
        tally_use_block(charge->tally, block)->runs += stretch->counts;
    }
    count_weight(charge, stretch, block->weight);
}

/*
 * Most blocks need only be counted, as long as the thread stays in the routine
 * that they are plain in. Runs those from @first on, and returns the next word.
 */
static inline size_t run_plain_blocks(const Charge *charge, Stretch *stretch,
                                      const uint32_t *words, size_t first,
                                      size_t count)
{
    const FlowState *now = &charge->thread->flow.now;
    const Routine *routine = charge->follows_calls ? now->stack->routine
                                                   : &anywhere;
    Block **blocks = (Block **)charge->blocks->pdata;
    const size_t block_count = charge->blocks->len;
    const bool counts = stretch->counts;
    uint64_t weight = 0;
    size_t next = first;

    if (now->transfer || !routine) {
        return first;
    }
    /* Any other entry has a type in its first word, so it is too large. */
    for (; next < count && words[next] < block_count; next++) {
        Block *block = blocks[words[next]];

        if (!block || block->plain_in != routine) {
            break;
        }
        block->runs += counts;
        weight += block->weight;
    }
    count_weight(charge, stretch, weight);
    return next;
}

/* Applies the entry at @next, and returns the word after it. */
static inline size_t apply_entry(Charge *charge, Stretch *stretch,
                                 const uint32_t *words, size_t next,
                                 size_t count, size_t *after_kernel)
{
    uint32_t high = words[next], type = high >> (ENTRY_TYPE_SHIFT - 32);
    const GPtrArray *blocks = charge->blocks;

    if (type == ENTRY_BLOCK || next + 1 == count) {
        if (high < blocks->len && blocks->pdata[high]) {
            run_block(charge, blocks->pdata[high], stretch);
        }
        return next + 1;
    }
    apply_other_entry(charge, stretch, (uint64_t)high << 32 | words[next + 1],
                      next == *after_kernel);
    next += 2;
    next += take_registers(&charge->thread->flow.now, type, words + next,
                           count - next);
    *after_kernel = type == ENTRY_KERNEL ? next : SIZE_MAX;
    return next;
}

static void charge_thread(Charge *charge, const uint32_t *words, size_t count,
                          const uint64_t **causes)
{
    Thread *thread = charge->thread;
    size_t after_kernel = SIZE_MAX;
    Stretch stretch = { };

    charge->is_open = is_open(charge);
    stretch.counts = is_counting(charge);
    for (size_t first = 0;;) {
        size_t end = run_plain_blocks(charge, &stretch, words, first, count);

        for (int log = 0; log < JOURNAL_LOGS; log++) {
            causes[log] = charge_causes(charge, &stretch, causes[log], words,
                                        first, end);
        }
        if (end > first) {
            thread->flow.now.last = charge->blocks->pdata[words[end - 1]];
            thread->stub = NULL;
        }
        if (end == count) {
            break;
        }
        first = apply_entry(charge, &stretch, words, end, count, &after_kernel);
    }
    end_stretch(charge, &stretch);
}

void charge_entries(Charge *charge, const uint32_t *words, size_t count)
{
    const uint64_t *causes[JOURNAL_LOGS];

    for (int log = 0; log < JOURNAL_LOGS; log++) {
        causes[log] = next_causes(charge->meter, log);
    }
    if (charge->thread) {
        charge_thread(charge, words, count, causes);
    }
    for (int log = 0; log < JOURNAL_LOGS; log++) {
        drop_causes(charge->meter, log, causes[log]);
    }
}
