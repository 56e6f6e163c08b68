/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Describe an instruction that runs by itself, from its records in the logs
 * and from what each of them adds to the model's counts.
 */

#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/xxhash.h"
#include "internal.h"

#define MAX_DITHER 63

const PMUTag *pmu_tag(CPUState *cpu)
{
    return &cpu->pmu.engine->tag;
}

void pmu_tag_needs_model(CPUState *cpu, uint64_t events, const char *what)
{
    if (pmu_available(events)) {
        pmu_engine_need(cpu->pmu.engine,
                        pmu_features_for(pmu_available(events)));
    } else {
        warn_report_once("%s show no misses: that needs a model "
                         "(perfvm --model on)", what);
    }
}

uint64_t pmu_tag_dither(CPUState *cpu, uint64_t *draws, uint64_t period)
{
    uint64_t most = MIN(period / 8, MAX_DITHER);

    return period - most +
           qemu_xxhash4((*draws)++, cpu->cpu_index) % (2 * most + 1);
}

void pmu_tag_begin(PMUEngine *e)
{
    e->tag = (PMUTag) { };
    e->tag_sources = PMU_EVENT_RUN_CYCLES;
    e->tag_start = pmu_engine_run_cycles(e->cpu);
}

static uint32_t cycles_for(uint64_t events)
{
    uint32_t cycles = 0;

    FOR_EACH_BIT(event, events >> PMU_SRC_MODELLED) {
        cycles += pmu_model.penalty[event];
    }
    return cycles;
}

static PMUSupplier supplier_of(uint64_t events)
{
    return events & PMU_ANY_REACHED(MEMORY) ? PMU_FROM_MEMORY :
           events & PMU_EVENT_CONTENDED ? PMU_FROM_WRITER :
           events & PMU_ANY_REACHED(LLC) ? PMU_FROM_LLC :
           events & PMU_ANY_REACHED(L2) ? PMU_FROM_L2 :
           events & PMU_ANY_REACHED(L1) ? PMU_FROM_L1 : PMU_FROM_UNKNOWN;
}

void pmu_tag_add_access(PMUEngine *e, const struct qemu_pmu_access *record,
                        uint64_t events)
{
    uint64_t tlb = events & (PMU_EVENT_ITLB_MISSES | PMU_EVENT_DTLB_MISSES);
    PMUTaggedAccess *kept = record->kind == QEMU_PMU_FETCH ? &e->tag.fetch :
                            record->kind == QEMU_PMU_LOAD ? &e->tag.load
                                                          : &e->tag.store;

    e->tag_sources |= events;
    if (kept->size && kept->supplier >= supplier_of(events)) {
        return;
    }
    *kept = (PMUTaggedAccess) {
        .size = record->size,
        .address = record->address,
        .supplier = supplier_of(events),
        .missed_tlb = tlb,
        .walked = tlb & (PMU_MODELLED(ITLB_WALK) | PMU_MODELLED(DTLB_WALK)),
        .miss_cycles = cycles_for(events & PMU_ANY_REACHED(L1)),
        .tlb_cycles = cycles_for(tlb),
    };
    kept->page_bits = pmu_find_physical(e, kept->address, &kept->physical);
}

void pmu_tag_add_branch(PMUEngine *e, const PMUBranch *record, uint64_t events)
{
    e->tag_sources |= events;
    e->tag.branch = *record;
    e->tag.branch_cycles = cycles_for(events & PMU_EVENT_BRANCH_MISSES);
}

bool pmu_tag_end(PMUEngine *e)
{
    PMUTaggedAccess *fetch = &e->tag.fetch;

    if (pmu_engine_run_cycles(e->cpu) == e->tag_start) {
        return false;
    }
    /* No fetch is logged if the previous instruction was in the same line. */
    if (!fetch->size) {
        pmu_tag_add_access(e, &(struct qemu_pmu_access) { e->tag.pc, 1 }, 0);
    }
    if (!fetch->supplier && (e->features & CF_PMU_MODEL)) {
        fetch->supplier = PMU_FROM_L1;
    }
    return true;
}
