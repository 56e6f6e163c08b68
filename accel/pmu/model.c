/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Register the plugin that models caches and branch prediction. log.c feeds it.
 */

#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "internal.h"

#define DEFAULT_FETCH_BYTES 64
#define MAX_FETCH_BYTES     1024

struct qemu_pmu_model pmu_model;

bool qemu_plugin_register_pmu_model(const struct qemu_pmu_model *model)
{
    if (model->version != QEMU_PMU_VERSION) {
        error_report("the PMU model is for version %d of the interface, "
                     "and this is version %d: compile the model again",
                     model->version, QEMU_PMU_VERSION);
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

void pmu_model_create(PMUEngine *e)
{
    struct qemu_pmu_cpu cpu = {
        .index = e->cpu->cpu_index,
        .max_cpus = e->max_cpus,
        .user_levels = e->target->user_levels,
        .find = pmu_pages_find,
        .context = e,
    };

    e->target->describe(e->cpu, &cpu);
    e->model_state = pmu_model.create ? pmu_model.create(&cpu) : NULL;
    e->model_created = true;
}

void pmu_model_flush(PMUEngine *e, vaddr first, vaddr last)
{
    if (e->model_created && pmu_model.flush) {
        pmu_queue_follow(pmu_model.flush, e->model_state, first, last);
    }
}

void pmu_model_release(PMUEngine *e)
{
    pmu_queue_finish();
    if (e->model_created && pmu_model.destroy) {
        pmu_model.destroy(e->model_state);
    }
    e->model_created = false;
}

static void release_all(CPUState *unused, run_on_cpu_data no_data)
{
    CPUState *cpu;

    CPU_FOREACH(cpu) {
        if (cpu->pmu.engine) {
            pmu_model_release(cpu->pmu.engine);
        }
    }
}

/* The CPUs share caches, so none may run meanwhile. */
void pmu_engine_restart_model(CPUState *cpu)
{
    if (cpu->tcg_cflags & CF_PARALLEL) {
        async_safe_run_on_cpu(cpu, release_all, RUN_ON_CPU_NULL);
    } else {
        release_all(cpu, RUN_ON_CPU_NULL);
    }
}
