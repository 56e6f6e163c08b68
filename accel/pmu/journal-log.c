/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The journal's entries for one vCPU: give each of the model's events to the
 * block that caused it.
 */

#include "qemu/osdep.h"
#include "qemu/memalign.h"
#include "journal.h"

/* A full log of accesses that all miss in a cache and a TLB, and stall twice */
#define MAX_CAUSES (4 * 2 * PMU_LOG_BYTES / sizeof(struct qemu_pmu_access))

typedef struct LateCost {
    const uint64_t *before;
    uint64_t entry;
} LateCost;

const uint64_t pmu_profile_sources[JOURNAL_EVENTS] = {
    PMU_EVENT_INSNS,
    PMU_EVENT_CYCLES,
    PMU_EVENT_BRANCHES,
    PMU_EVENT_BRANCH_MISSES,
    PMU_REACHED(FETCH, L2),
    PMU_DATA_REACHED(L2),
    PMU_ANY_REACHED(MEMORY),
    PMU_EVENT_ITLB_MISSES,
    PMU_EVENT_DTLB_MISSES,
};

static void rewind_entries(PMUEngine *e)
{
    PMUJournal *j = e->journal;

    e->cpu->pmu.next_entry = j->entries;
    for (int log = 0; log < PMU_MODEL_LOGS; log++) {
        j->cursors[log] = j->entries;
        g_array_set_size(j->costs[log], 0);
    }
}

void pmu_journal_init(PMUEngine *e)
{
    PMUJournal *j;

    if (!pmu_journal_file) {
        return;
    }
    j = e->journal = g_new0(PMUJournal, 1);
    j->entries = qemu_memalign(2 * PMU_LOG_BYTES, 2 * PMU_LOG_BYTES);
    j->causes = g_new(struct qemu_pmu_cause, MAX_CAUSES);
    for (int log = 0; log < PMU_MODEL_LOGS; log++) {
        j->costs[log] = g_array_new(false, false, sizeof(LateCost));
    }
    rewind_entries(e);
}

void pmu_journal_free(PMUJournal *j)
{
    if (j) {
        for (int log = 0; log < PMU_MODEL_LOGS; log++) {
            g_array_unref(j->costs[log]);
        }
        qemu_vfree(j->entries);
        g_free(j->causes);
        g_free(j);
    }
}

void pmu_journal_add(CPUState *cpu, unsigned level, PMUSource source,
                     int32_t amount)
{
    if (!amount || !(cpu->pmu.engine->target->user_levels & BIT(level))) {
        return;
    }
    for (int event = 0; event <= JOURNAL_BRANCHES; event++) {
        if (pmu_profile_sources[event] & BIT_ULL(source)) {
            *cpu->pmu.next_entry++ = journal_cost(event, amount);
            return;
        }
    }
}

void pmu_journal_await_causes(PMUEngine *e)
{
    PMUJournal *j = e->journal;

    e->modelled.next_cause = j->causes;
    e->modelled.causes_end = j->causes +
        (j->is_counting && j->in_user_mode ? MAX_CAUSES : 0);
}

static bool starts_after(uint64_t entry, PMUModelLog log, const void *record)
{
    return entry >> ENTRY_TYPE_SHIFT == ENTRY_BLOCK &&
           extract64(entry, log * POSITION_BITS, POSITION_BITS) >
           extract64((uintptr_t)record, 0, POSITION_BITS);
}

void pmu_journal_place_causes(PMUEngine *e, PMUModelLog log)
{
    PMUJournal *j = e->journal;
    uint64_t *cursor = j->cursors[log];

    for (const struct qemu_pmu_cause *cause = j->causes;
         cause < e->modelled.next_cause; cause++) {
        if (!(e->target->user_levels & BIT(cause->level))) {
            continue;
        }
        while (cursor < e->cpu->pmu.next_entry &&
               !starts_after(*cursor, log, cause->record)) {
            cursor++;
        }
        for (int event = 0; event < JOURNAL_EVENTS; event++) {
            LateCost cost = { cursor, journal_cost(event, cause->amount) };

            if (pmu_profile_sources[event] >> PMU_SRC_MODELLED &
                BIT(cause->event)) {
                g_array_append_val(j->costs[log], cost);
            }
        }
    }
    j->cursors[log] = cursor;
}

void pmu_journal_note_rewind(PMUEngine *e, PMUModelLog log)
{
    e->journal->cursors[log] = e->cpu->pmu.next_entry;
}

static int compare_places(const void *a, const void *b)
{
    return ((const LateCost *)a)->before - ((const LateCost *)b)->before;
}

static void write_merged(PMUEngine *e, GArray *costs)
{
    const uint64_t *next = e->journal->entries, *end = e->cpu->pmu.next_entry;
    size_t count = end - next + costs->len;
    g_autofree uint64_t *merged = g_new(uint64_t, count);
    uint64_t *out = merged;

    g_array_sort(costs, compare_places);
    for (unsigned i = 0; i < costs->len; i++) {
        const LateCost *cost = &g_array_index(costs, LateCost, i);

        while (next < cost->before) {
            *out++ = *next++;
        }
        *out++ = cost->entry;
    }
    memcpy(out, next, (end - next) * sizeof(*next));
    journal_write(e, JOURNAL_ENTRIES, merged, count * sizeof(*merged));
}

void journal_write_entries(PMUEngine *e)
{
    PMUJournal *j = e->journal;
    GArray *costs = j->costs[PMU_ACCESS_LOG], *more = j->costs[PMU_BRANCH_LOG];
    size_t size = (e->cpu->pmu.next_entry - j->entries) * sizeof(*j->entries);

    g_array_append_vals(costs, more->data, more->len);
    if (j->is_counting && costs->len) {
        write_merged(e, costs);
    } else if (j->is_counting && size) {
        journal_write(e, JOURNAL_ENTRIES, j->entries, size);
    }
    rewind_entries(e);
}
