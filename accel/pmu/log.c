/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Deliver the branch log and the access log, which translated code fills, to
 * the model and to the branch log's readers.
 *
 * Near an alarm on the model's events, each log has a limit: so many records
 * that they can't complete the period. Only a block's last instruction may go
 * past it. The batches thus shrink as the alarm comes closer, down to a single
 * instruction, and the sample lands on it.
 */

#include "qemu/osdep.h"
#include "internal.h"

const PMUJournalOps *pmu_journal_ops;

/*
 * The model is created on first use: at realize the CPU doesn't know its
 * caches.
 */
static void *model_state(PMUEngine *e)
{
    if (unlikely(!e->model_created)) {
        pmu_model_create(e);
    }
    return e->model_state;
}

/* The model's events have no cells, so nothing trips when they grow. */
static void check_alarms(PMUEngine *e)
{
    PMUCounter *counter;

    QLIST_FOREACH(counter, &e->running, running) {
        if ((counter->sources & PMU_ALL_MODELLED) && counter->alarm_set &&
            (e->features & CF_PMU_ALERT ? !pmu_shares_hold(counter)
                                        : pmu_counter_alarm_near(counter))) {
            pmu_engine_mark_stale(e);
        }
    }
}

static void before_model(PMUEngine *e, size_t records)
{
    if (e->journal) {
        pmu_journal_ops->before_model(e->journal, records, &e->modelled);
    }
}

static void after_model(PMUEngine *e, PMUModelLog log)
{
    if (e->journal) {
        pmu_journal_ops->after_model(e->journal, log, &e->modelled);
    }
    check_alarms(e);
}

/* Returns the model's events whose counts at @level differ from @before. */
static uint64_t grown_since(const PMUEngine *e, unsigned level,
                            const uint64_t *before)
{
    uint64_t events = 0;

    for (int i = 0; i < QEMU_PMU_EVENTS; i++) {
        events |= (uint64_t)(e->modelled.at[level][i] != before[i]) << i;
    }
    return events << PMU_SRC_MODELLED;
}

static void predict(PMUEngine *e, PMUBranch *first, size_t records)
{
    if ((e->features & PMU_PREDICT) && pmu_model.branches) {
        before_model(e, records);
        pmu_model.branches(model_state(e), first, records, &e->modelled);
        after_model(e, PMU_BRANCH_LOG);
    }
}

static void predict_for_tag(PMUEngine *e, PMUBranch *first, size_t records)
{
    const PMUBranch *last = &first[records - 1];
    uint64_t before[QEMU_PMU_EVENTS];

    memcpy(before, e->modelled.at[last->level], sizeof(before));
    predict(e, first, records);
    pmu_tag_add_branch(e, last, grown_since(e, last->level, before));
}

static void predict_until(PMUEngine *e, PMUBranch *end)
{
    PMUBranch *first = e->first_unpredicted;

    e->first_unpredicted = end;
    if (e->is_stepping) {
        predict_for_tag(e, first, end - first);
    } else {
        predict(e, first, end - first);
    }
}

static void simulate(PMUEngine *e, const struct qemu_pmu_access *first,
                     size_t records)
{
    if ((e->features & CF_PMU_MODEL) && pmu_model.accesses) {
        before_model(e, records);
        pmu_model.accesses(model_state(e), first, records, &e->modelled);
        after_model(e, PMU_ACCESS_LOG);
    }
}

static void simulate_for_tag(PMUEngine *e, const struct qemu_pmu_access *access)
{
    uint64_t before[QEMU_PMU_EVENTS];

    memcpy(before, e->modelled.at[access->level], sizeof(before));
    simulate(e, access, 1);
    pmu_tag_add_access(e, access, grown_since(e, access->level, before));
}

static void simulate_until(PMUEngine *e, struct qemu_pmu_access *end)
{
    const struct qemu_pmu_access *first = e->first_undelivered;

    assert(end >= first &&
           (void *)end < (void *)e->accesses + 2 * PMU_LOG_BYTES);
    e->first_undelivered = end;
    if (e->is_stepping) {
        for (; first < end; first++) {
            simulate_for_tag(e, first);
        }
    } else if (first < end) {
        simulate(e, first, end - first);
    }
}

static uint32_t stalls_so_far(const PMUEngine *e)
{
    uint32_t sum = 0;

    for (int level = 0; level < PMU_LEVELS; level++) {
        sum += e->modelled.at[level][QEMU_PMU_FRONTEND_STALL] +
               e->modelled.at[level][QEMU_PMU_BACKEND_STALL];
    }
    return sum;
}

/*
 * Give the model both logs in program order, and store the stall count in each
 * branch. Translated code has left the low half of the access log's pointer in
 * that field, which tells which accesses came before the branch.
 */
static void time_branches(PMUEngine *e)
{
    while (e->first_unpredicted < e->cpu->pmu.next_branch) {
        PMUBranch *branch = e->first_unpredicted;
        void *accesses = e->first_undelivered;

        simulate_until(e, accesses + pmu_log_room(accesses, branch->stalls));
        predict_until(e, branch + 1);
        branch->stalls = stalls_so_far(e);
    }
}

void pmu_deliver_accesses(PMUEngine *e)
{
    if (e->times_branches) {
        time_branches(e);
    }
    simulate_until(e, e->cpu->pmu.next_access);
}

uint32_t pmu_branch_log_stalls(CPUState *cpu)
{
    pmu_deliver_accesses(cpu->pmu.engine);
    return stalls_so_far(cpu->pmu.engine);
}

void pmu_branch_log_drain(CPUState *cpu)
{
    PMUEngine *e = cpu->pmu.engine;
    size_t records = cpu->pmu.next_branch - e->branches;
    PMUBranchReader *reader, *next;

    if (!records) {
        return;
    }
    if (e->times_branches) {
        time_branches(e);
    } else {
        predict_until(e, cpu->pmu.next_branch);
    }
    /* Rewind before calling the readers, which may ask for another drain. */
    cpu->pmu.next_branch = e->first_unpredicted = e->branches;
    cpu->pmu.branch_limit -= records * sizeof(PMUBranch);
    if (e->journal) {
        pmu_journal_ops->log_rewound(e->journal, PMU_BRANCH_LOG);
    }
    QLIST_FOREACH_SAFE(reader, &e->readers, following, next) {
        reader->receive(e->branches, records, reader->opaque);
    }
}

void pmu_branch_log_follow(CPUState *cpu, PMUBranchReader *reader, bool on)
{
    PMUEngine *e = cpu->pmu.engine;

    pmu_branch_log_drain(cpu);
    QLIST_SAFE_REMOVE(reader, following);
    if (on) {
        QLIST_INSERT_HEAD(&e->readers, reader, following);
    }
    e->times_branches = false;
    QLIST_FOREACH(reader, &e->readers, following) {
        e->times_branches |= reader->wants_stalls;
    }
    pmu_engine_need(e, pmu_branch_log_features(e));
}

void pmu_engine_catch_up(CPUState *cpu)
{
    PMUEngine *e = cpu->pmu.engine;

    pmu_deliver_accesses(e);
    if (e->features & PMU_PREDICT) {
        pmu_branch_log_drain(cpu);
    }
}

void pmu_model_drain(PMUEngine *e)
{
    PMUInlineState *pmu = &e->cpu->pmu;

    pmu_engine_catch_up(e->cpu);
    pmu->next_access = e->first_undelivered = e->accesses;
    if (e->features & CF_PMU_ALERT) {
        pmu->access_limit = (uintptr_t)pmu->next_access +
            pmu_safe_records(e, PMU_ACCESS_LOG) * sizeof(*pmu->next_access);
        pmu->branch_limit = (uintptr_t)pmu->next_branch +
            pmu_safe_records(e, PMU_BRANCH_LOG) * sizeof(*pmu->next_branch);
    }
    if (e->journal) {
        pmu_journal_ops->log_rewound(e->journal, PMU_ACCESS_LOG);
    }
}

void pmu_log_access(PMUEngine *e, vaddr address, uint16_t size,
                    enum qemu_pmu_access_kind kind)
{
    if (pmu_log_is_full(e->cpu->pmu.next_access)) {
        pmu_model_drain(e);
    }
    *e->cpu->pmu.next_access++ = (struct qemu_pmu_access) {
        address, size, kind, e->target->level(e->cpu)
    };
}
