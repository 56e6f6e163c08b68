/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Deliver the branch log and the access log, which translated code fills, to
 * the model and to the branch log's consumer.
 */

#include "qemu/osdep.h"
#include "accel/tcg/getpc.h"
#include "accel/tcg/internal-common.h"
#include "exec/helper-proto-common.h"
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
        if ((counter->sources & PMU_ALL_MODELLED) &&
            pmu_counter_alarm_near(counter) &&
            (!(e->features & CF_PMU_ALERT) || !pmu_shares_hold(counter))) {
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

void pmu_branch_log_drain(CPUState *cpu)
{
    PMUEngine *e = cpu->pmu.engine;
    size_t records = cpu->pmu.next_branch - e->branches;

    if (!records) {
        return;
    }
    /* Emptied first, so that the consumer finds nothing more to drain. */
    cpu->pmu.next_branch = e->branches;
    if ((e->features & PMU_PREDICT) && pmu_model.branches) {
        before_model(e);
        pmu_model.branches(model_state(e), e->branches, records, &e->modelled);
        after_model(e, PMU_BRANCH_LOG);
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

static void deliver_accesses(PMUEngine *e)
{
    const struct qemu_pmu_access *first = e->first_undelivered;
    size_t records = e->cpu->pmu.next_access - first;

    e->first_undelivered += records;
    assert((void *)e->first_undelivered <
           (void *)e->accesses + 2 * PMU_LOG_BYTES);
    if (records && pmu_model.accesses) {
        before_model(e);
        pmu_model.accesses(model_state(e), first, records, &e->modelled);
        after_model(e, PMU_ACCESS_LOG);
    }
}

void pmu_model_catch_up(PMUEngine *e)
{
    deliver_accesses(e);
    if (e->features & PMU_PREDICT) {
        pmu_branch_log_drain(e->cpu);
    }
}

void pmu_model_drain(PMUEngine *e)
{
    pmu_model_catch_up(e);
    e->cpu->pmu.next_access = e->first_undelivered = e->accesses;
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

/* Between two instructions: stop here if the last one completed a period. */
static void step(CPUState *cpu, uintptr_t retaddr)
{
    pmu_model_drain(cpu->pmu.engine);
    if (cpu->pmu.engine->stale) {
        cpu_loop_exit_restore(cpu, retaddr);
    }
}

void HELPER(pmu_step)(CPUArchState *env)
{
    step(env_cpu(env), GETPC());
}

void HELPER(pmu_step_and_fetch)(CPUArchState *env, uint64_t pc)
{
    CPUState *cpu = env_cpu(env);
    PMUEngine *e = cpu->pmu.engine;

    step(cpu, GETPC());
    pmu_log_access(e, pc, 1, QEMU_PMU_FETCH);
    deliver_accesses(e);
    if (e->stale) {
        /* The fetch is this instruction's, so let it run, and no other. */
        cpu->cflags_next_tb = 1 | CF_NOIRQ | curr_cflags(cpu);
        cpu_loop_exit_restore(cpu, GETPC());
    }
}
