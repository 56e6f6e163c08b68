/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One CPU's branch predictor.
 *
 * Directions come from two-bit counters, chosen by the branch's address and
 * the last outcomes (gshare). An indirect branch is expected to go where it
 * last went after the same few outcomes, and a return to follow its call.
 */

#include "predictor.h"

#define TARGET_HISTORY_MASK 0xf
#define BRANCHES_AT_ONCE 256

/*
 * The log omits a call's length, so allow for the longest: an x86 instruction.
 */
#define MAX_CALL_BYTES 15

/*
 * A return may match an older entry of the stack, since some calls never
 * return, and POWER's conditional returns are logged as jumps.
 */
#define MAX_SKIPPED_CALLS 3

void predictor_init(Predictor *p, const Config *config)
{
    *p = (Predictor) {
        .history_mask = (1 << config->history_bits) - 1,
        .counters = g_new0(uint8_t, config->counters),
        .counter_mask = config->counters - 1,
        .targets = g_new0(uint64_t, config->targets),
        .target_mask = config->targets - 1,
        .calls = g_new0(uint64_t, config->returns),
        .call_mask = config->returns - 1,
        .penalty = config->timing ? config->penalty.mispredict : 0,
    };
}

void predictor_destroy(Predictor *p)
{
    g_free(p->counters);
    g_free(p->targets);
    g_free(p->calls);
}

/* Spreads branches over a table, however instructions are aligned. */
static inline uint32_t hash(uint64_t address)
{
    return (uint32_t)address * 0x9e3779b1u >> 12;
}

static inline size_t misses_direction(Predictor *p, uint64_t from, size_t taken)
{
    static const uint8_t next_state[] = { 0, 1, 0, 2, 1, 3, 2, 3 };
    static const uint8_t is_miss[] = { 0, 1, 0, 1, 1, 0, 1, 0 };
    uint8_t *counter = &p->counters[(hash(from) ^ p->history) &
                                    p->counter_mask];
    size_t outcome = *counter * (size_t)2 + taken;

    *counter = next_state[outcome];
    p->history = (p->history * 2 + taken) & p->history_mask;
    return is_miss[outcome];
}

static inline bool misses_target(Predictor *p, uint64_t from, uint64_t to)
{
    uint32_t context = hash(from) ^ (p->history & TARGET_HISTORY_MASK);
    uint64_t *target = &p->targets[context & p->target_mask];
    bool missed = *target != to;

    *target = to;
    return missed;
}

static inline bool misses_return(Predictor *p, uint64_t to)
{
    for (unsigned skipped = 0; skipped <= MAX_SKIPPED_CALLS; skipped++) {
        uint64_t *call = &p->calls[(p->newest_call - skipped) & p->call_mask];

        if (to - *call - 1 < MAX_CALL_BYTES) {
            /* A ring that has wrapped must not predict this entry again. */
            *call = 0;
            p->newest_call -= skipped + 1;
            return false;
        }
    }
    p->newest_call--;
    return true;
}

static void count_miss(const Predictor *p, struct qemu_pmu_branch *branch,
                       struct qemu_pmu_counts *counts)
{
    enum qemu_pmu_event event = QEMU_PMU_TARGET_MISS;

    if (branch->kind <= QEMU_PMU_TAKEN) {
        event = QEMU_PMU_DIRECTION_MISS;
    } else if (branch->kind == QEMU_PMU_RETURN) {
        event = QEMU_PMU_RETURN_MISS;
    }

    branch->mispredicted = true;
    counts->at[branch->level][event]++;
    qemu_pmu_blame(counts, branch, branch->level, event, 1);
    counts->at[branch->level][QEMU_PMU_FRONTEND_STALL] += p->penalty;
    qemu_pmu_blame(counts, branch, branch->level, QEMU_PMU_FRONTEND_STALL,
                   p->penalty);
}

static inline size_t mispredicts(Predictor *p, const struct qemu_pmu_branch *b)
{
    unsigned kind = b->kind;

    if (G_LIKELY(kind - QEMU_PMU_NOT_TAKEN <= 1)) {
        return misses_direction(p, b->from, kind - QEMU_PMU_NOT_TAKEN);
    }
    if (kind == QEMU_PMU_RETURN) {
        return misses_return(p, b->to);
    }
    if (kind == QEMU_PMU_CALL || kind == QEMU_PMU_CALL_INDIRECT) {
        p->calls[++p->newest_call & p->call_mask] = b->from;
    }
    return (kind == QEMU_PMU_JUMP_INDIRECT || kind == QEMU_PMU_CALL_INDIRECT) &&
           misses_target(p, b->from, b->to);
}

/*
 * Misses are collected in a list without branching, and counted afterwards.
 * Testing for each would make the host mispredict as often as the guest.
 */
void predictor_run(Predictor *p, struct qemu_pmu_branch *branches, size_t n,
                   struct qemu_pmu_counts *counts)
{
    struct qemu_pmu_branch *b = branches, *missed[BRANCHES_AT_ONCE];

    while (b < branches + n) {
        struct qemu_pmu_branch *end = MIN(b + BRANCHES_AT_ONCE, branches + n);
        struct qemu_pmu_branch **next = missed;
        /* A local copy stays in registers, since no table can alias it. */
        Predictor copy = *p;

        for (; b < end; b++) {
            *next = b;
            next += mispredicts(&copy, b);
        }
        p->history = copy.history;
        p->newest_call = copy.newest_call;
        for (size_t i = 0; i < next - missed; i++) {
            count_miss(p, missed[i], counts);
        }
    }
}
