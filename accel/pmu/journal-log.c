/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The journal's entries for one vCPU, and the causes of the model's events.
 */

#include "qemu/osdep.h"
#include "qemu/memalign.h"
#include "journal.h"

/* A full log of accesses that all miss in a cache and a TLB, and stall twice */
#define MAX_CAUSES (4 * 2 * PMU_LOG_BYTES / sizeof(struct qemu_pmu_access))

/* For each of the model's events, a mask of the journal's */
static uint16_t events_of[UINT8_MAX + 1];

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
    PMU_EVENT_CONTENDED,
};

static void rewind_entries(PMUEngine *e)
{
    PMUJournal *j = e->journal;

    e->cpu->pmu.next_entry = j->entries;
    for (int log = 0; log < PMU_MODEL_LOGS; log++) {
        g_array_set_size(j->noted[log], 0);
    }
}

void pmu_journal_init(PMUEngine *e)
{
    PMUJournal *j;

    if (pmu_journal_fd < 0) {
        return;
    }
    j = e->journal = g_new0(PMUJournal, 1);
    j->entries = qemu_memalign(2 * PMU_LOG_BYTES, 2 * PMU_LOG_BYTES);
    j->causes = g_new(struct qemu_pmu_cause, MAX_CAUSES);
    for (int log = 0; log < PMU_MODEL_LOGS; log++) {
        j->noted[log] = g_array_new(false, false, sizeof(uint64_t));
    }
    for (int event = 0; event < JOURNAL_EVENTS; event++) {
        for (int i = 0; i < QEMU_PMU_EVENTS; i++) {
            if (pmu_profile_sources[event] & BIT_ULL(PMU_SRC_MODELLED + i)) {
                events_of[i] |= BIT(event);
            }
        }
    }
    rewind_entries(e);
}

void pmu_journal_free(PMUJournal *j)
{
    if (j) {
        for (int log = 0; log < PMU_MODEL_LOGS; log++) {
            g_array_unref(j->noted[log]);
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
            journal_append(cpu, journal_cost(event, amount));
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

void pmu_journal_note_causes(PMUEngine *e, PMUModelLog log)
{
    PMUJournal *j = e->journal;
    GArray *noted = j->noted[log];
    size_t count = noted->len;

    g_array_set_size(noted, count + (e->modelled.next_cause - j->causes));
    for (const struct qemu_pmu_cause *cause = j->causes;
         cause < e->modelled.next_cause; cause++) {
        uint64_t events = events_of[cause->event];

        g_array_index(noted, uint64_t, count) =
            (uint64_t)(uintptr_t)cause->record << CAUSE_POSITION_SHIFT |
            events << CAUSE_EVENTS_SHIFT | cause->amount;
        count += events && (e->target->user_levels & BIT(cause->level));
    }
    g_array_set_size(noted, count);
}

void pmu_journal_note_rewind(PMUEngine *e, PMUModelLog log)
{
    PMUJournal *j = e->journal;
    uint64_t entries = e->cpu->pmu.next_entry - j->entries;

    if (j->is_counting && j->in_user_mode) {
        g_array_append_val(j->noted[log], entries);
    }
}

void journal_write_entries(PMUEngine *e)
{
    PMUJournal *j = e->journal;
    size_t size = (e->cpu->pmu.next_entry - j->entries) * sizeof(*j->entries);
    bool has_any = size;

    for (int log = 0; log < PMU_MODEL_LOGS && j->is_counting; log++) {
        if (j->noted[log]->len) {
            journal_write(e, JOURNAL_CAUSES + log, j->noted[log]->data,
                          j->noted[log]->len * sizeof(uint64_t));
            has_any = true;
        }
    }
    if (j->is_counting && has_any) {
        journal_write(e, JOURNAL_ENTRIES, j->entries, size);
    }
    rewind_entries(e);
}
