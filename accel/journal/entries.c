/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Collect one vCPU's journal entries, and the causes of the model's events.
 */

#include "qemu/osdep.h"
#include "qemu/memalign.h"
#include "internal.h"

/*
 * Enough for a full log whose accesses all miss a cache and a TLB, and stall
 * twice.
 */
#define MAX_CAUSES (4 * 2 * PMU_LOG_BYTES / sizeof(struct qemu_pmu_access))

/* A batch this long takes the model longer than two system calls take. */
#define LONG_BATCH 128

/*
 * For each of the model's events, a mask of the journal's events that count it.
 */
static uint16_t events_of[UINT8_MAX + 1];

const uint64_t journal_sources[JOURNAL_EVENTS] = {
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

static void rewind_entries(PMUJournal *j)
{
    j->cpu->pmu.next_entry = j->entries;
    for (int log = 0; log < PMU_MODEL_LOGS; log++) {
        g_array_set_size(j->noted[log], 0);
    }
}

PMUJournal *journal_create(CPUState *cpu, const PMUTarget *target)
{
    PMUJournal *j = g_new0(PMUJournal, 1);

    j->cpu = cpu;
    j->target = target;
    j->entries = qemu_memalign(2 * PMU_LOG_BYTES, 2 * PMU_LOG_BYTES);
    j->causes = g_new(struct qemu_pmu_cause, MAX_CAUSES);
    for (int log = 0; log < PMU_MODEL_LOGS; log++) {
        j->noted[log] = g_array_new(false, false, sizeof(uint64_t));
    }
    for (int event = 0; event < JOURNAL_EVENTS; event++) {
        pmu_counter_init(&j->user[event], cpu, NULL, NULL);
        pmu_counter_init(&j->kernel[event], cpu, NULL, NULL);
        for (int i = 0; i < QEMU_PMU_EVENTS; i++) {
            if (journal_sources[event] & BIT_ULL(PMU_SRC_MODELLED + i)) {
                events_of[i] |= BIT(event);
            }
        }
    }
    rewind_entries(j);
    return j;
}

void journal_destroy(PMUJournal *j)
{
    for (int log = 0; log < PMU_MODEL_LOGS; log++) {
        g_array_unref(j->noted[log]);
    }
    qemu_vfree(j->entries);
    g_free(j->causes);
    g_free(j);
}

void journal_count(PMUJournal *j, unsigned level, PMUSource source,
                   int32_t amount)
{
    bool is_logged = j->target->user_levels & BIT(level) || journal_has_kernel;

    if (!amount || !is_logged) {
        return;
    }
    for (int event = 0; event <= JOURNAL_BRANCHES; event++) {
        if (journal_sources[event] & BIT_ULL(source)) {
            journal_append(j->cpu, journal_cost(event, amount));
            return;
        }
    }
}

void journal_before_model(PMUJournal *j, size_t records,
                          struct qemu_pmu_counts *counts)
{
    if (records >= LONG_BATCH) {
        journal_allow_store_bypass(true);
    }
    counts->next_cause = j->causes;
    counts->causes_end = j->causes +
        (j->is_counting && j->in_user_mode ? MAX_CAUSES : 0);
}

void journal_after_model(PMUJournal *j, PMUModelLog log,
                         const struct qemu_pmu_counts *counts)
{
    GArray *noted = j->noted[log];
    size_t count = noted->len;

    g_array_set_size(noted, count + (counts->next_cause - j->causes));
    for (const struct qemu_pmu_cause *cause = j->causes;
         cause < counts->next_cause; cause++) {
        uint64_t events = events_of[cause->event];

        g_array_index(noted, uint64_t, count) =
            (uint64_t)(uintptr_t)cause->record << CAUSE_POSITION_SHIFT |
            events << CAUSE_EVENTS_SHIFT | cause->amount;
        count += events && (j->target->user_levels & BIT(cause->level));
    }
    g_array_set_size(noted, count);
    journal_allow_store_bypass(false);
}

void journal_log_rewound(PMUJournal *j, PMUModelLog log)
{
    uint64_t entries = j->cpu->pmu.next_entry - j->entries;

    if (j->is_counting && j->in_user_mode) {
        g_array_append_val(j->noted[log], entries);
    }
}

void journal_write_entries(PMUJournal *j)
{
    size_t size = (j->cpu->pmu.next_entry - j->entries) * sizeof(*j->entries);
    bool has_any = size;
    bool are_kernels = journal_has_kernel && !j->in_user_mode;

    for (int log = 0; log < PMU_MODEL_LOGS && j->is_counting; log++) {
        if (j->noted[log]->len) {
            journal_write(j, JOURNAL_CAUSES + log, j->noted[log]->data,
                          j->noted[log]->len * sizeof(uint64_t));
            has_any = true;
        }
    }
    if (j->is_counting && has_any) {
        journal_write(j, are_kernels ? JOURNAL_KERNEL_ENTRIES : JOURNAL_ENTRIES,
                      j->entries, size);
    }
    rewind_entries(j);
}
