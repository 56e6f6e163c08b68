/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The branch log's consumers. pmu_gen_log_branch() fills it.
 */

#include "qemu/osdep.h"
#include "internal.h"

void pmu_branch_log_drain(CPUState *cpu)
{
    PMUEngine *e = cpu->pmu.engine;
    size_t records = cpu->pmu.next_branch - e->branches;

    if (!records) {
        return;
    }
    /* Emptied first, so that the consumer finds nothing more to drain. */
    cpu->pmu.next_branch = e->branches;
    if (e->features & PMU_PREDICT) {
        pmu_model_predict(e, records);
    }
    if (e->log_consumer) {
        e->log_consumer(e->branches, records, e->log_opaque);
    }
}

uint32_t pmu_branch_log_features(const PMUEngine *e)
{
    if (!e->log_consumer) {
        return 0;
    }
    return CF_PMU_LOG | pmu_features_for(e->target->records_mispredictions ?
        pmu_available(PMU_EVENT_BRANCH_MISSES) : 0);
}

void pmu_branch_log_select(CPUState *cpu, PMUBranchFn *consumer, void *opaque)
{
    PMUEngine *e = cpu->pmu.engine;

    pmu_branch_log_drain(cpu);
    e->log_consumer = consumer;
    e->log_opaque = opaque;
    pmu_engine_need(e, pmu_branch_log_features(e));
}
