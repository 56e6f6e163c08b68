/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Deliver the branch log and the access log, which translated code fills, to
 * the model and to the branch log's consumer.
 *
 * Near an alarm on the model's events, each log has a limit: so many records
 * that they can't complete the period. Only a block's last instruction may go
 * past it. The batches thus shrink as the alarm comes closer, down to a single
 * instruction, and the sample lands on it.
 */

#include "qemu/osdep.h"
#include "internal.h"

/* Not at realize, when the CPU doesn't know its caches yet. */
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

static void before_model(PMUEngine *e)
{
    if (e->journal) {
        pmu_journal_await_causes(e);
    }
}

static void after_model(PMUEngine *e, PMUModelLog log)
{
    if (e->journal) {
        pmu_journal_note_causes(e, log);
    }
    check_alarms(e);
}

/* Those of the model's events at @level that differ from @before */
static uint64_t grown_since(const PMUEngine *e, unsigned level,
                            const uint64_t *before)
{
    uint64_t events = 0;

    for (int i = 0; i < QEMU_PMU_EVENTS; i++) {
        events |= (uint64_t)(e->modelled.at[level][i] != before[i]) << i;
    }
    return events << PMU_SRC_MODELLED;
}

static void predict(PMUEngine *e, size_t records)
{
    if ((e->features & PMU_PREDICT) && pmu_model.branches) {
        before_model(e);
        pmu_model.branches(model_state(e), e->branches, records, &e->modelled);
        after_model(e, PMU_BRANCH_LOG);
    }
}

static void predict_for_tag(PMUEngine *e, size_t records)
{
    const PMUBranch *last = &e->branches[records - 1];
    uint64_t before[QEMU_PMU_EVENTS];

    memcpy(before, e->modelled.at[last->level], sizeof(before));
    predict(e, records);
    pmu_tag_add_branch(e, last, grown_since(e, last->level, before));
}

void pmu_branch_log_drain(CPUState *cpu)
{
    PMUEngine *e = cpu->pmu.engine;
    size_t records = cpu->pmu.next_branch - e->branches;

    if (!records) {
        return;
    }
    /* Emptied first, so that the consumer finds nothing more to drain. */
    cpu->pmu.next_branch = e->branches;
    cpu->pmu.branch_limit -= records * sizeof(PMUBranch);
    if (e->is_stepping) {
        predict_for_tag(e, records);
    } else {
        predict(e, records);
    }
    if (e->journal) {
        pmu_journal_note_rewind(e, PMU_BRANCH_LOG);
    }
    if (e->log_consumer) {
        e->log_consumer(e->branches, records, e->log_opaque);
    }
}

void pmu_branch_log_select(CPUState *cpu, PMUBranchFn *consumer, void *opaque)
{
    PMUEngine *e = cpu->pmu.engine;

    pmu_branch_log_drain(cpu);
    e->log_consumer = consumer;
    e->log_opaque = opaque;
    pmu_engine_need(e, pmu_branch_log_features(e));
}

static void simulate(PMUEngine *e, const struct qemu_pmu_access *first,
                     size_t records)
{
    if ((e->features & CF_PMU_MODEL) && pmu_model.accesses) {
        before_model(e);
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

void pmu_deliver_accesses(PMUEngine *e)
{
    const struct qemu_pmu_access *first = e->first_undelivered;
    size_t records = e->cpu->pmu.next_access - first;

    e->first_undelivered += records;
    assert((void *)e->first_undelivered <
           (void *)e->accesses + 2 * PMU_LOG_BYTES);
    if (e->is_stepping) {
        for (size_t i = 0; i < records; i++) {
            simulate_for_tag(e, first + i);
        }
    } else if (records) {
        simulate(e, first, records);
    }
}

void pmu_model_catch_up(PMUEngine *e)
{
    pmu_deliver_accesses(e);
    if (e->features & PMU_PREDICT) {
        pmu_branch_log_drain(e->cpu);
    }
}

void pmu_model_drain(PMUEngine *e)
{
    PMUInlineState *pmu = &e->cpu->pmu;

    pmu_model_catch_up(e);
    pmu->next_access = e->first_undelivered = e->accesses;
    if (e->features & CF_PMU_ALERT) {
        pmu->access_limit = (uintptr_t)pmu->next_access +
            pmu_safe_records(e, PMU_ACCESS_LOG) * sizeof(*pmu->next_access);
        pmu->branch_limit = (uintptr_t)pmu->next_branch +
            pmu_safe_records(e, PMU_BRANCH_LOG) * sizeof(*pmu->next_branch);
    }
    if (e->journal) {
        pmu_journal_note_rewind(e, PMU_ACCESS_LOG);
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
