/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The engine's side of a plugin that models caches and branch prediction.
 */

#include "qemu/osdep.h"
#include "accel/pmu/memory.h"
#include "accel/tcg/getpc.h"
#include "accel/tcg/internal-common.h"
#include "exec/helper-proto-common.h"
#include "qemu/error-report.h"
#include "internal.h"

#define DEFAULT_FETCH_BYTES 64
#define MAX_FETCH_BYTES     1024

struct qemu_pmu_model pmu_model;

bool qemu_plugin_register_pmu_model(const struct qemu_pmu_model *model)
{
    if (model->version != QEMU_PMU_VERSION) {
        error_report("the PMU model is for version %d of the interface, "
                     "and this is version %d", model->version,
                     QEMU_PMU_VERSION);
    } else if (pmu_model.version || first_cpu) {
        error_report("a machine has one PMU model, which is loaded at "
                     "start-up (perfvm --model off leaves its own out)");
    } else if (model->events >> QEMU_PMU_EVENTS) {
        error_report("the PMU model has events that don't exist");
    } else if ((model->fetch_bytes & (model->fetch_bytes - 1)) ||
               model->fetch_bytes > MAX_FETCH_BYTES) {
        error_report("the PMU model's fetch_bytes must be a power of two, "
                     "up to %d", MAX_FETCH_BYTES);
    } else {
        pmu_model = *model;
        pmu_model.fetch_bytes = model->fetch_bytes ?: DEFAULT_FETCH_BYTES;
        return true;
    }
    return false;
}

/* Not at realize, when the CPU doesn't know its caches yet. */
static void *model_state(PMUEngine *e)
{
    if (unlikely(!e->model_created)) {
        struct qemu_pmu_cpu cpu = { };

        e->target->describe(e->cpu, &cpu);
        e->model_state = pmu_model.create ? pmu_model.create(&cpu) : NULL;
        e->model_created = true;
    }
    return e->model_state;
}

void pmu_model_release(PMUEngine *e)
{
    if (e->model_created && pmu_model.destroy) {
        pmu_model.destroy(e->model_state);
    }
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

void pmu_model_predict(PMUEngine *e, size_t records)
{
    if (pmu_model.branches) {
        pmu_model.branches(model_state(e), e->branches, records, &e->modelled);
        check_alarms(e);
    }
}

static void deliver_accesses(PMUEngine *e)
{
    const struct qemu_pmu_access *first = e->first_undelivered;
    size_t records = e->cpu->pmu.next_access - first;

    e->first_undelivered += records;
    assert((void *)e->first_undelivered <
           (void *)e->accesses + 2 * PMU_LOG_BYTES);
    if (records && pmu_model.accesses) {
        pmu_model.accesses(model_state(e), first, records, &e->modelled);
        check_alarms(e);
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
}

static void log_access(PMUEngine *e, vaddr address, uint16_t size,
                       enum qemu_pmu_access_kind kind)
{
    if (pmu_log_is_full(e->cpu->pmu.next_access)) {
        pmu_model_drain(e);
    }
    *e->cpu->pmu.next_access++ = (struct qemu_pmu_access) {
        address, size, kind, e->target->level(e->cpu)
    };
}

void pmu_count_bytes_slow(CPUState *cpu, vaddr address, uint32_t bytes,
                          bool store)
{
    /* An interrupt's frame must not be billed to the code that it stops. */
    if (!cpu->pmu.in_block || !bytes) {
        return;
    }
    pmu_engine_add(cpu, pmu_bytes_source(store), bytes);
    if (cpu->tcg_cflags & CF_PMU_MODEL) {
        log_access(cpu->pmu.engine, address, bytes,
                   store ? QEMU_PMU_STORE : QEMU_PMU_LOAD);
    }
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
    log_access(e, pc, 1, QEMU_PMU_FETCH);
    deliver_accesses(e);
    if (e->stale) {
        /* The fetch is this instruction's, so let it run, and no other. */
        cpu->cflags_next_tb = 1 | CF_NOIRQ | curr_cflags(cpu);
        cpu_loop_exit_restore(cpu, GETPC());
    }
}
