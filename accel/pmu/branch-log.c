/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The branch log's buffer. pmu_gen_log_branch() fills it.
 */

#include "qemu/osdep.h"
#include "internal.h"

#define LOG_EMPTY ((int32_t)((PMU_LOG_RECORDS - 1) * sizeof(PMUBranch)))

void pmu_branch_log_init(PMUEngine *e)
{
    e->log = g_new(PMUBranch, PMU_LOG_RECORDS);
    e->cpu->pmu.log_last = &e->log[PMU_LOG_RECORDS - 1];
    e->cpu->pmu.log_left = LOG_EMPTY;
}

void pmu_branch_log_drain(CPUState *cpu)
{
    PMUEngine *e = cpu->pmu.engine;
    size_t records = (LOG_EMPTY - cpu->pmu.log_left) / sizeof(PMUBranch);

    /* Emptied first, so that the consumer finds nothing more to drain. */
    cpu->pmu.log_left = LOG_EMPTY;
    if (records && e->log_consumer) {
        e->log_consumer(e->log, records, e->log_opaque);
    }
}

void pmu_branch_log_select(CPUState *cpu, PMUBranchFn *consumer, void *opaque)
{
    PMUEngine *e = cpu->pmu.engine;

    pmu_branch_log_drain(cpu);
    e->log_consumer = consumer;
    e->log_opaque = opaque;
    if (consumer) {
        pmu_engine_need_cflags(e, CF_PMU_COUNT | CF_PMU_LOG);
    }
}
