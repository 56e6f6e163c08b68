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
static void check_alarms(PMUEngine *e, uint64_t grown)
{
    PMUCounter *counter;

    QLIST_FOREACH(counter, &e->running, running) {
        if ((counter->sources & grown) && counter->alarm_set &&
            (e->features & CF_PMU_ALERT ? !pmu_shares_hold(counter)
                                        : pmu_counter_alarm_near(counter))) {
            pmu_engine_mark_stale(e);
        }
    }
}

static uint64_t find_deferrable(const PMUEngine *e)
{
    uint64_t records = UINT64_MAX;
    PMUCounter *counter;

    if (!pmu_model.may_run_later || (e->cpu->tcg_cflags & CF_PARALLEL) ||
        (e->features & CF_PMU_ALERT) || !pmu_queue_start()) {
        return 0;
    }
    QLIST_FOREACH(counter, &e->running, running) {
        if ((counter->sources & PMU_ACCESSED) && counter->alarm_set) {
            records = MIN(records, pmu_counter_deferrable(counter));
        }
    }
    return records;
}

static bool wants_causes(const PMUEngine *e)
{
    return e->journal && pmu_journal_ops->wants_causes(e->journal);
}

/* Returns the model's events whose counts differ from @before. */
static uint64_t grown_since(const uint64_t *counts, const uint64_t *before)
{
    uint64_t events = 0;

    for (int i = 0; i < QEMU_PMU_EVENTS; i++) {
        events |= (uint64_t)(counts[i] != before[i]) << i;
    }
    return events << PMU_SRC_MODELLED;
}

static void predict(PMUEngine *e, PMUBranch *first, size_t records)
{
    struct qemu_pmu_counts *counts = &e->modelled[PMU_BRANCH_LOG];
    bool blames = wants_causes(e);

    if (!(e->features & PMU_PREDICT) || !pmu_model.branches) {
        return;
    }
    if (blames) {
        pmu_journal_ops->before_model(e->journal, PMU_BRANCH_LOG, counts);
    }
    pmu_model.branches(model_state(e), first, records, counts);
    if (blames) {
        pmu_journal_ops->after_model(e->journal, PMU_BRANCH_LOG, counts);
    }
    check_alarms(e, PMU_PREDICTED);
}

static void predict_for_tag(PMUEngine *e, PMUBranch *first, size_t records)
{
    const PMUBranch *last = &first[records - 1];
    const uint64_t *counts = e->modelled[PMU_BRANCH_LOG].at[last->level];
    uint64_t before[QEMU_PMU_EVENTS];

    memcpy(before, counts, sizeof(before));
    predict(e, first, records);
    pmu_tag_add_branch(e, last, grown_since(counts, before));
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

static void run_accesses(void *engine, uint64_t first, uint64_t records)
{
    PMUEngine *e = engine;

    pmu_model.accesses(e->model_state, (void *)(uintptr_t)first, records,
                       &e->modelled[PMU_ACCESS_LOG]);
}

static void run_and_blame_accesses(void *engine, uint64_t first,
                                   uint64_t records)
{
    PMUEngine *e = engine;
    struct qemu_pmu_counts *counts = &e->modelled[PMU_ACCESS_LOG];

    pmu_journal_ops->before_model(e->journal, PMU_ACCESS_LOG, counts);
    run_accesses(e, first, records);
    pmu_journal_ops->after_model(e->journal, PMU_ACCESS_LOG, counts);
}

static void simulate(PMUEngine *e, const struct qemu_pmu_access *first,
                     size_t records)
{
    PMUJobFn *run = wants_causes(e) ? run_and_blame_accesses : run_accesses;

    if (!(e->features & CF_PMU_MODEL) || !pmu_model.accesses) {
        return;
    }
    model_state(e);
    if (records <= e->deferrable && !e->is_stepping && !e->times_branches) {
        e->deferrable -= records;
        pmu_queue_defer(run, e, (uintptr_t)first, records, records);
        return;
    }
    pmu_queue_finish();
    run(e, (uintptr_t)first, records);
    check_alarms(e, PMU_ACCESSED);
    e->deferrable = find_deferrable(e);
}

static void simulate_for_tag(PMUEngine *e, const struct qemu_pmu_access *access)
{
    const uint64_t *counts = e->modelled[PMU_ACCESS_LOG].at[access->level];
    uint64_t before[QEMU_PMU_EVENTS];

    pmu_queue_finish();
    memcpy(before, counts, sizeof(before));
    simulate(e, access, 1);
    pmu_tag_add_access(e, access, grown_since(counts, before));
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

    pmu_queue_finish();
    for (int log = 0; log < PMU_MODEL_LOGS; log++) {
        for (int level = 0; level < PMU_LEVELS; level++) {
            sum += e->modelled[log].at[level][QEMU_PMU_FRONTEND_STALL] +
                   e->modelled[log].at[level][QEMU_PMU_BACKEND_STALL];
        }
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
    if (pmu_queue_is_idle()) {
        pmu->next_access = e->accesses;
    } else if (pmu_log_is_full(pmu->next_access)) {
        pmu->next_access = e->accesses = pmu_log_exchange_buffer(e->accesses);
    }
    e->first_undelivered = pmu->next_access;
    if (e->features & CF_PMU_ALERT) {
        pmu->access_limit = (uintptr_t)pmu->next_access +
            pmu_safe_records(e, PMU_ACCESS_LOG) * sizeof(*pmu->next_access);
        pmu->branch_limit = (uintptr_t)pmu->next_branch +
            pmu_safe_records(e, PMU_BRANCH_LOG) * sizeof(*pmu->next_branch);
    }
}

void pmu_log_access(PMUEngine *e, vaddr address, uint16_t size,
                    enum qemu_pmu_access_kind kind)
{
    if (pmu_log_is_full(e->cpu->pmu.next_access)) {
        pmu_model_drain(e);
    }
    *e->cpu->pmu.next_access++ = (struct qemu_pmu_access) {
        address, size, kind, e->target->level(e->cpu),
        (uintptr_t)e->cpu->pmu.next_entry
    };
}
