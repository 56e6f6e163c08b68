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

static bool is_counting(const Charge *charge)
{
    return charge->is_instrumenting &&
           flow_is_collecting(&charge->thread->flow);
}

static void add_run(Costs *costs, const Block *block)
{
    costs->of[JOURNAL_INSNS] += block->insns;
    costs->of[JOURNAL_BRANCHES] += block->has_branch;
}

static void charge_cost(const Charge *charge, unsigned event, int64_t amount)
{
    FlowState *now = &charge->thread->flow.now;

    if (now->last && event < JOURNAL_EVENTS) {
        charge->meter->seen.of[event] += amount;
        amount *= is_counting(charge);
        now->stack->clock.of[event] += amount;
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
    } else if (!charge->thread->stub || now->transfer != ENTRY_CALL) {
        /* A stub's jump is ignored: it completes the call that reached it. */
        now->transfer = type;
        now->sp = value;
    }
}

/* Returns whether the thread counts from here on. */
static inline bool run_block(const Charge *charge, Block *block, bool counts)
{
    Thread *thread = charge->thread;
    FlowState *now = &thread->flow.now;

    thread->stub = NULL;
    if (G_UNLIKELY(block->routine->role == ROLE_STUB) && now->last) {
        thread->stub = block;
        if (counts) {
            add_run(&tally_use_block(charge->tally, now->last)->extra, block);
        }
    } else {
        if (charge->follows_calls &&
            (now->transfer || block->routine != now->stack->routine)) {
            Link *link = flow_enter_block(&thread->flow, block);

            counts = is_counting(charge);
            if (link) {
                tally_use_link(charge->tally, link)->count += counts;
            }
        }
        now->last = block;
        tally_use_block(charge->tally, block)->runs += counts;
    }
    if (counts && charge->follows_calls) {
        add_run(&now->stack->clock, block);
    }
    return counts;
}

void charge_entries(const Charge *charge, const uint32_t *words, size_t count)
{
    Block **blocks = (Block **)charge->blocks->pdata;
    const size_t block_count = charge->blocks->len;
    Causes causes[JOURNAL_LOGS];
    uint64_t insns = 0, branches = 0;
    size_t after_kernel = SIZE_MAX;
    bool counts, has_causes = false;

    for (int log = 0; log < JOURNAL_LOGS; log++) {
        causes[log] = take_causes(charge->meter->causes[log]);
        has_causes |= causes[log].next != causes[log].end;
    }
    if (!charge->thread) {
        return;
    }
    counts = is_counting(charge);
    for (size_t next = 0; next < count;) {
        size_t i = next++;
        uint32_t type = words[i] >> (ENTRY_TYPE_SHIFT - 32);
        uint32_t number = words[i] & ENTRY_VALUE_MASK >> 32;
        uint32_t low = type != ENTRY_BLOCK && next < count ? words[next++] : 0;
        Block *block;

        if (type > ENTRY_PLACED_BLOCK) {
            apply_other_entry(charge, (uint64_t)words[i] << 32 | low,
                              i == after_kernel);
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
        counts = run_block(charge, block, counts);
        insns += block->insns;
        branches += block->has_branch;
    }
    for (int log = 0; log < JOURNAL_LOGS; log++) {
        charge_causes(charge, &causes[log], SIZE_MAX, 0);
    }
    charge->meter->seen.of[JOURNAL_INSNS] += insns;
    charge->meter->seen.of[JOURNAL_BRANCHES] += branches;
}
