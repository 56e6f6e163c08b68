/*
 * Charge the journal's entries to blocks and calls
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/charge.h"

#define POSITION_MASK ((1 << POSITION_BITS) - 1)

/* The causes of one log that are yet to be charged */
typedef struct Causes {
    const uint64_t *next, *end;
    /* the index of the entry at the log's next rewind */
    size_t rewind;
    /* of the next cause; the maximum if it is a rewind */
    uint64_t position;
} Causes;

/* What the blocks have run since it was last added to the CPU and the thread */
typedef struct Stretch {
    uint64_t insns, branches;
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

static void add_run(UserCosts *costs, const Block *block)
{
    costs->of[JOURNAL_INSNS] += block->insns;
    costs->of[JOURNAL_BRANCHES] += block->has_branch;
}

static Costs *thread_costs(const Charge *charge)
{
    return tally_group_costs(charge->tally, charge->thread->group);
}

static inline void end_stretch(const Charge *charge, Stretch *stretch)
{
    charge->meter->seen.of[JOURNAL_INSNS] += stretch->insns;
    charge->meter->seen.of[JOURNAL_BRANCHES] += stretch->branches;
    if (stretch->counts) {
        Costs *costs = thread_costs(charge);

        costs->of[JOURNAL_INSNS] += stretch->insns;
        costs->of[JOURNAL_BRANCHES] += stretch->branches;
    }
    stretch->insns = stretch->branches = 0;
}

static void charge_cost(const Charge *charge, unsigned event, int64_t amount)
{
    FlowState *now = &charge->thread->flow.now;

    if (now->last && event < JOURNAL_EVENTS) {
        charge->meter->seen.of[event] += amount;
        amount *= is_counting(charge);
        now->stack->clock.of[event] += amount;
        thread_costs(charge)->of[event] += amount;
        tally_use_block(charge->tally, now->last)->extra.of[event] += amount;
    }
}

/* The block that ran last didn't get to its last @insns instructions. */
static void refund(const Charge *charge, int64_t insns)
{
    Block *block = charge->thread->flow.now.last;
    const Block *ran = charge->thread->stub ?: block;

    if (!block) {
        return;
    }
    charge->thread->unretired = ran == block ? insns - 1 : 0;
    charge_cost(charge, JOURNAL_INSNS, -insns);
    charge_cost(charge, JOURNAL_BRANCHES, -ran->has_branch);
    /*
     * Record where the block stopped, so that the refund comes off the lines
     * that didn't run, and not off its last line.
     */
    if (ran == block && insns <= block->insns && is_counting(charge)) {
        block->exits = block->exits ?: g_new0(uint64_t, block->insns);
        block->exits[block->insns - insns]++;
        block->extra.of[JOURNAL_INSNS] += insns;
        block->extra.of[JOURNAL_BRANCHES] += block->has_branch;
    }
}

static uint16_t events_of(uint64_t cause)
{
    return cause >> CAUSE_EVENTS_SHIFT;
}

static void find_rewind(Causes *causes)
{
    const uint64_t *cause = causes->next;

    while (cause != causes->end && events_of(*cause)) {
        cause++;
    }
    causes->rewind = cause != causes->end ? (uint32_t)*cause : UINT32_MAX;
}

/*
 * Charges to the last block the causes that precede the entry at @index, whose
 * block starts at @position in the log.
 */
static void charge_causes(const Charge *charge, Causes *causes, size_t index,
                          uint64_t position)
{
    causes->position = POSITION_MASK;
    while (causes->next != causes->end) {
        uint64_t cause = *causes->next;
        unsigned events = events_of(cause);

        if (index < causes->rewind &&
            (!events || cause >> CAUSE_POSITION_SHIFT >= position)) {
            causes->position = events ? cause >> CAUSE_POSITION_SHIFT
                                      : POSITION_MASK;
            return;
        }
        causes->next++;
        if (!events) {
            find_rewind(causes);
        }
        for (; events; events &= events - 1) {
            charge_cost(charge, __builtin_ctz(events), (uint32_t)cause);
        }
    }
}

void charge_keep_causes(Meter *meter, int log, const uint64_t *causes,
                        size_t count)
{
    meter->causes[log] = meter->causes[log] ?:
                         g_array_new(false, false, sizeof(*causes));
    g_array_append_vals(meter->causes[log], causes, count);
}

static Causes take_causes(GArray *kept)
{
    Causes causes = { 0 };

    if (kept) {
        causes.next = (uint64_t *)kept->data;
        causes.end = causes.next + kept->len;
        g_array_set_size(kept, 0);
    }
    find_rewind(&causes);
    return causes;
}

static void apply_other_entry(const Charge *charge, uint64_t entry,
                              bool follows_kernel)
{
    FlowState *now = &charge->thread->flow.now;
    uint64_t type = entry >> ENTRY_TYPE_SHIFT, value = entry & ENTRY_VALUE_MASK;
    int32_t amount = value;

    if (type == ENTRY_COST && value >> 32 == JOURNAL_INSNS && amount < 0) {
        refund(charge, -(int64_t)amount);
    } else if (type == ENTRY_COST) {
        charge_cost(charge, value >> 32, amount);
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

static inline void run_block(Charge *charge, Block *block, Stretch *stretch)
{
    Thread *thread = charge->thread;
    FlowState *now = &thread->flow.now;

    thread->stub = NULL;
    if (G_UNLIKELY(block->routine->role == ROLE_STUB) && now->last) {
        thread->stub = block;
        if (stretch->counts) {
            add_run(&tally_use_block(charge->tally, now->last)->extra, block);
        }
    } else {
        if (charge->follows_calls &&
            (now->transfer || block->routine != now->stack->routine)) {
            enter_function(charge, block, stretch);
        }
        if (G_UNLIKELY(block->is_in_vdso)) {
            charge->meter->vdso_calls += now->last && !now->last->is_in_vdso;
        }
        now->last = block;
        tally_use_block(charge->tally, block)->runs += stretch->counts;
    }
    if (stretch->counts && charge->follows_calls) {
        add_run(&now->stack->clock, block);
    }
    stretch->insns += block->insns;
    stretch->branches += block->has_branch;
}

void charge_entries(Charge *charge, const uint32_t *words, size_t count)
{
    Block **blocks = (Block **)charge->blocks->pdata;
    const size_t block_count = charge->blocks->len;
    Causes causes[JOURNAL_LOGS];
    Stretch stretch = { 0 };
    size_t after_kernel = SIZE_MAX;
    bool has_causes = false;

    for (int log = 0; log < JOURNAL_LOGS; log++) {
        causes[log] = take_causes(charge->meter->causes[log]);
        has_causes |= causes[log].next != causes[log].end;
    }
    if (!charge->thread) {
        return;
    }
    charge->is_open = is_open(charge);
    stretch.counts = is_counting(charge);
    for (size_t next = 0; next < count;) {
        size_t i = next++;
        uint32_t type = words[i] >> (ENTRY_TYPE_SHIFT - 32);
        uint32_t number = words[i] & ENTRY_VALUE_MASK >> 32;
        uint32_t low = type != ENTRY_BLOCK && next < count ? words[next++] : 0;
        Block *block;

        if (type > ENTRY_PLACED_BLOCK) {
            apply_other_entry(charge, (uint64_t)words[i] << 32 | low,
                              i == after_kernel);
            next += take_registers(&charge->thread->flow.now, type,
                                   words + next, count - next);
            after_kernel = type == ENTRY_KERNEL ? next : SIZE_MAX;
            continue;
        }
        block = number < block_count ? blocks[number] : NULL;
        if (!block) {
            continue;
        }
        for (int log = 0; has_causes && log < JOURNAL_LOGS; log++) {
            uint64_t position = low >> log * POSITION_BITS & POSITION_MASK;

            if (position > causes[log].position || i >= causes[log].rewind) {
                charge_causes(charge, &causes[log], i, position);
            }
        }
        run_block(charge, block, &stretch);
    }
    for (int log = 0; log < JOURNAL_LOGS; log++) {
        charge_causes(charge, &causes[log], SIZE_MAX, 0);
    }
    end_stretch(charge, &stretch);
}
