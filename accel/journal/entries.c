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

PMUJournal *journal_create(CPUState *cpu, const PMUTarget *target)
{
    PMUJournal *j = g_new0(PMUJournal, 1);

    j->cpu = cpu;
    j->target = target;
    cpu->pmu.next_entry = j->entries = pmu_log_new_buffer();
    for (int log = 0; log < PMU_MODEL_LOGS; log++) {
        j->causes[log] = (Causes) {
            g_new(struct qemu_pmu_cause, MAX_CAUSES),
            g_array_new(false, false, sizeof(uint64_t))
        };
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
    return j;
}

void journal_destroy(PMUJournal *j)
{
    for (int log = 0; log < PMU_MODEL_LOGS; log++) {
        g_free(j->causes[log].reported);
        g_array_unref(j->causes[log].noted);
    }
    qemu_vfree(j->entries);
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

bool journal_wants_causes(const PMUJournal *j)
{
    return j->is_counting && j->in_user_mode;
}

void journal_before_model(PMUJournal *j, PMUModelLog log,
                          struct qemu_pmu_counts *counts)
{
    counts->next_cause = j->causes[log].reported;
    counts->causes_end = counts->next_cause + MAX_CAUSES;
}

void journal_after_model(PMUJournal *j, PMUModelLog log,
                         struct qemu_pmu_counts *counts)
{
    const size_t origin_at = log == PMU_ACCESS_LOG
                             ? offsetof(struct qemu_pmu_access, origin)
                             : offsetof(struct qemu_pmu_branch, origin);
    const struct qemu_pmu_cause *cause = j->causes[log].reported;
    const struct qemu_pmu_cause *end = counts->next_cause;
    const unsigned user_levels = j->target->user_levels;
    GArray *noted = j->causes[log].noted;
    size_t count = noted->len;
    uint64_t *words;

    counts->causes_end = counts->next_cause;
    if (cause == end) {
        return;
    }
    words = (uint64_t *)g_array_set_size(noted, count + (end - cause))->data;
    for (; cause < end; cause++) {
        uint64_t position = lduw_he_p(cause->record + origin_at) /
                            sizeof(*j->entries);
        uint64_t events = events_of[cause->event];

        words[count] = position << CAUSE_POSITION_SHIFT |
                       events << CAUSE_EVENTS_SHIFT | cause->amount;
        count += (events != 0) & user_levels >> cause->level;
    }
    g_array_set_size(noted, count);
}

static void write_causes(PMUJournal *j, PMUModelLog log,
                         typeof(journal_write) *write)
{
    GArray *noted = j->causes[log].noted;
    size_t size;

    g_array_append_vals(noted, &(uint64_t) { END_OF_CAUSES }, 1);
    size = noted->len * sizeof(uint64_t);
    for (size_t at = 0; at < size; at += JOURNAL_MAX_DATA) {
        write(j, JOURNAL_CAUSES + log, noted->data + at,
              MIN(size - at, JOURNAL_MAX_DATA));
    }
    g_array_set_size(noted, 0);
}

static void write_access_causes(void *j, uint64_t entries, uint64_t unused)
{
    write_causes(j, PMU_ACCESS_LOG, journal_write_ahead);
}

void journal_write_entries(PMUJournal *j)
{
    size_t size = (j->cpu->pmu.next_entry - j->entries) * sizeof(*j->entries);

    j->cpu->pmu.next_entry = j->entries;
    if (!j->is_counting) {
        return;
    }
    if (journal_has_kernel && !j->in_user_mode) {
        journal_write(j, JOURNAL_KERNEL_ENTRIES, j->entries, size);
    } else if (!size && !j->in_user_mode) {
        return;
    } else if (pmu_available(PMU_ALL_MODELLED)) {
        write_causes(j, PMU_BRANCH_LOG, journal_write);
        journal_write_unfinished(j, JOURNAL_ENTRIES, j->entries, size,
                                 write_access_causes);
    } else {
        journal_write(j, JOURNAL_ENTRIES, j->entries, size);
    }
}
