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

/* The log doesn't have a call's length, and none is longer than x86's. */
#define MAX_CALL_BYTES 15

/* Some calls never return, and POWER's conditional returns look like jumps. */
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
        .penalty = config->penalty.mispredict,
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

static inline bool misses_direction(Predictor *p, uint64_t from, bool taken)
{
    static const uint8_t next_state[2][4] = { { 0, 0, 1, 2 }, { 1, 2, 3, 3 } };
    uint8_t *counter = &p->counters[(hash(from) ^ p->history) &
                                    p->counter_mask];
    unsigned state = *counter;

    *counter = next_state[taken][state];
    p->history = (p->history * 2 + taken) & p->history_mask;
    return state / 2 ^ taken;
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

static inline void judge(const Predictor *p, struct qemu_pmu_branch *branch,
                         enum qemu_pmu_event event, bool missed,
                         struct qemu_pmu_counts *counts)
{
    branch->mispredicted = missed;
    counts->at[branch->level][event] += missed;
    qemu_pmu_blame(counts, branch, branch->level, event, missed);
    if (p->penalty) {
        counts->at[branch->level][QEMU_PMU_FRONTEND_STALL] +=
            missed * p->penalty;
        qemu_pmu_blame(counts, branch, branch->level, QEMU_PMU_FRONTEND_STALL,
                       missed * p->penalty);
    }
}

void predictor_run(Predictor *shared, struct qemu_pmu_branch *branches,
                   size_t n, struct qemu_pmu_counts *counts)
{
    /* A copy stays in registers, whatever the stores to the tables alias. */
    Predictor copy = *shared, *p = &copy;

    for (struct qemu_pmu_branch *b = branches; b < branches + n; b++) {
        unsigned kind = b->kind;

        if (G_LIKELY(kind == QEMU_PMU_NOT_TAKEN || kind == QEMU_PMU_TAKEN)) {
            judge(p, b, QEMU_PMU_DIRECTION_MISS,
                  misses_direction(p, b->from, kind == QEMU_PMU_TAKEN), counts);
            continue;
        }
        if (kind == QEMU_PMU_RETURN) {
            judge(p, b, QEMU_PMU_RETURN_MISS, misses_return(p, b->to), counts);
        } else if (kind == QEMU_PMU_CALL || kind == QEMU_PMU_CALL_INDIRECT) {
            p->calls[++p->newest_call & p->call_mask] = b->from;
        }
        if (kind == QEMU_PMU_JUMP_INDIRECT || kind == QEMU_PMU_CALL_INDIRECT) {
            judge(p, b, QEMU_PMU_TARGET_MISS, misses_target(p, b->from, b->to),
                  counts);
        }
    }
    *shared = copy;
}
