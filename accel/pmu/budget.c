/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Share the events that remain before each alarm among the engine's cells.
 *
 * An instruction cell stops a block before it would overdraw. Any other cell
 * trips on the event after its last. So no alarm can be passed as long as its
 * cells hold no more than what remains, or one less than that if none of them
 * counts instructions.
 */

#include "qemu/osdep.h"
#include "internal.h"

typedef struct Shares {
    int32_t limit[PMU_EXACT_SOURCES][PMU_LEVELS];
    /* Per source, the levels that have counted since the last sharing. */
    uint8_t busy[PMU_EXACT_SOURCES];
} Shares;

static void share_alarm(Shares *shares, const PMUCounter *counter,
                        unsigned level, int32_t block_insns)
{
    uint64_t sources = counter->sources & ~PMU_ALL_MODELLED;
    uint64_t pool = pmu_counter_room(counter);
    uint64_t reserved = 0, busy_share, idle_share;
    unsigned busy_cells = 0, idle_cells = 0;

    if (!(counter->levels & BIT(level))) {
        level = 31 - clz32(counter->levels);
    }
    if (counter->sources & PMU_EVENT_INSNS) {
        /* Let the next block run whole, unless the alarm is inside it. */
        reserved = MIN(pool, MAX(block_insns, 1));
        pool -= reserved;
    } else {
        pool -= 1;
    }
    if (sources != counter->sources) {
        /*
         * Keep half for the model, or each of its events would force a new
         * sharing.
         */
        pool /= 2;
    }

    FOR_EACH_BIT(source, sources) {
        busy_cells += ctpop8(counter->levels & shares->busy[source]);
        idle_cells += ctpop8(counter->levels & ~shares->busy[source]);
    }
    /* Favour the busy cells, so that a few rounds reach the alarm. */
    idle_share = idle_cells ? (busy_cells ? pool / 8 : pool) / idle_cells : 0;
    busy_share = busy_cells ? (pool - idle_share * idle_cells) / busy_cells : 0;

    FOR_EACH_BIT(source, sources) {
        FOR_EACH_BIT(l, counter->levels) {
            uint64_t share = shares->busy[source] & BIT(l) ? busy_share
                                                           : idle_share;

            if (source == PMU_SRC_INSN && l == level) {
                share += reserved;
            }
            if (share < shares->limit[source][l]) {
                shares->limit[source][l] = share;
            }
        }
    }
}

/*
 * While a counter awaits its tag, only steps may run at its levels, and a step
 * may be at most one iteration of a looping instruction.
 */
static void share_tag(Shares *shares, const PMUCounter *counter)
{
    FOR_EACH_BIT(level, counter->levels) {
        if (!counter->engine->is_stepping) {
            shares->limit[PMU_SRC_INSN][level] = 0;
        }
        if (counter->sources & BIT(PMU_SRC_EXTRA_CYCLE)) {
            shares->limit[PMU_SRC_EXTRA_CYCLE][level] = 0;
        }
    }
}

/* What the model may add before the cells could pass the alarm, or -1. */
static int64_t left_for_model(const PMUCounter *counter, uint64_t room)
{
    int64_t shares = 0;

    FOR_EACH_BIT(source, counter->sources & ~PMU_ALL_MODELLED) {
        FOR_EACH_BIT(level, counter->levels) {
            shares += *pmu_cell(counter->engine, source, level);
        }
    }
    return MAX((int64_t)MIN(room, INT64_MAX) - MAX(shares, 1), -1);
}

bool pmu_shares_hold(const PMUCounter *counter)
{
    return left_for_model(counter, pmu_counter_room(counter)) >= 0;
}

uint32_t pmu_safe_records(const PMUEngine *e, PMUModelLog log)
{
    uint64_t of_log = log == PMU_ACCESS_LOG ? PMU_ACCESSED : PMU_PREDICTED;
    uint64_t records = PMU_CELL_MAX;
    PMUCounter *counter;

    QLIST_FOREACH(counter, &e->running, running) {
        uint64_t sources = counter->sources;
        unsigned logs = !!(sources & PMU_ACCESSED) +
                        !!(sources & PMU_PREDICTED);
        uint64_t room;

        if (!(sources & of_log) || !counter->alarm_set) {
            continue;
        }
        /* A counter that awaits its tag needs no limit, as only steps run. */
        room = pmu_counter_room(counter);
        if ((room || !counter->tags) && pmu_room_is_near(counter, room)) {
            records = MIN(records, MAX(left_for_model(counter, room), 0) /
                                   (logs * pmu_most_per_record(sources)));
        }
    }
    return records;
}

/* Nothing tests the countdowns of bytes, so refill them before one can wrap. */
static int32_t cell_limit(const PMUEngine *e, PMUSource source)
{
    return (e->features & CF_PMU_MEMORY) && (BIT(source) & PMU_EVENT_RUN_CYCLES)
           ? INT32_MAX / 2 / PMU_MAX_INSN_BYTES : PMU_CELL_MAX;
}

void pmu_share_budgets(PMUEngine *e, unsigned level, int32_t block_insns)
{
    Shares shares;
    PMUCounter *counter;

    for (int source = 0; source < PMU_EXACT_SOURCES; source++) {
        const int32_t *cells = pmu_cell(e, source, 0);
        int32_t limit = cell_limit(e, source);
        unsigned busy = 0;

#pragma GCC unroll 4
        for (int l = 0; l < PMU_LEVELS; l++) {
            busy |= (cells[l] != e->granted[source][l]) << l;
            shares.limit[source][l] = limit;
        }
        shares.busy[source] = busy;
    }
    shares.busy[PMU_SRC_INSN] |= BIT(level);

    QLIST_FOREACH(counter, &e->running, running) {
        if (pmu_counter_awaits_tag(counter)) {
            share_tag(&shares, counter);
        } else if (pmu_counter_alarm_near(counter)) {
            share_alarm(&shares, counter, level, block_insns);
        }
    }

    for (int source = 0; source < PMU_EXACT_SOURCES; source++) {
        int32_t *cells = pmu_cell(e, source, 0);

        /* Skip a source whose cells are unused and unchanged, as most are. */
        if (!shares.busy[source] && !memcmp(cells, shares.limit[source],
                                            sizeof(shares.limit[source]))) {
            continue;
        }
        for (int l = 0; l < PMU_LEVELS; l++) {
            e->base[source][l] += (int64_t)shares.limit[source][l] - cells[l];
            cells[l] = e->granted[source][l] = shares.limit[source][l];
        }
    }

    /* A budget that was granted nothing is spent only once it is negative. */
    for (int l = 0; l < PMU_LEVELS; l++) {
        e->floor[l] = e->granted[PMU_SRC_INSN][l] ? 0 : -1;
    }
    e->cpu->neg.pmu.trip = 0;
}
