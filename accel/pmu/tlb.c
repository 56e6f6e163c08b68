/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follow QEMU's TLB for the model. The accesses that wait in the log are
 * delivered before any of their addresses changes its meaning.
 */

#include "qemu/osdep.h"
#include "accel/pmu/memory.h"
#include "internal.h"

void pmu_tlb_filled_slow(CPUState *cpu, int mmu_idx, const CPUTLBEntry *entry,
                         const CPUTLBEntryFull *full)
{
    PMUEngine *e = cpu->pmu.engine;
    uint64_t note;
    vaddr page;

    if (!(e->features & CF_PMU_MODEL) ||
        (e->target->physical_mmu_modes & BIT(mmu_idx))) {
        return;
    }
    if (pmu_pages_are_full(e)) {
        pmu_deliver_accesses(e);
        pmu_pages_note_tlb(e);
    }
    if (pmu_pages_describe(e, entry, full, &page, &note) &&
        !(pmu_queue_is_idle() && pmu_pages_have_note(e, page, note))) {
        pmu_deliver_accesses(e);
        pmu_queue_follow(pmu_pages_set_note, e, page, note);
    }
}

void pmu_tlb_flushing_slow(CPUState *cpu, unsigned mmu_modes, vaddr first,
                           vaddr last)
{
    PMUEngine *e = cpu->pmu.engine;

    /* Ignore a flush from another thread: a sibling's on POWER, or a reset. */
    if (!qemu_cpu_is_self(cpu) ||
        !(mmu_modes & ~e->target->physical_mmu_modes)) {
        return;
    }
    pmu_deliver_accesses(e);
    if (e->features & CF_PMU_MODEL) {
        pmu_model_flush(e, first, MAX(first, last));
        pmu_engine_add(cpu, PMU_SRC_TLB_FLUSH, 1);
    }
}
