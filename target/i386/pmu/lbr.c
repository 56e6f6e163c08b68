/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The ring of last branch records, which the engine's branch log feeds.
 *
 * Far branches and interrupts bypass the log. The privilege filter looks at the
 * level of a branch's target, and the log has the level of its source.
 */

#include "qemu/osdep.h"
#include "vendor.h"

static void record_branches(const PMUBranch *branches, size_t n, void *opaque)
{
    X86LBR *lbr = opaque;
    const PMUBranch *kept[X86_MAX_LBR_DEPTH];
    int count = 0;

    /* Only the newest few survive, so search from the end. */
    while (n-- && count < lbr->depth) {
        if ((lbr->sources & BIT(branches[n].kind)) &&
            (lbr->levels & BIT(branches[n].level))) {
            kept[count++] = &branches[n];
        }
    }
    while (count--) {
        lbr->newest = (lbr->newest + 1) & (lbr->depth - 1);
        lbr->encode(kept[count], &lbr->from[lbr->newest],
                    &lbr->to[lbr->newest]);
    }
}

void x86_lbr_enable(X86PMU *pmu, bool on)
{
    X86LBR *lbr = &pmu->lbr;

    lbr->reader.receive = record_branches;
    lbr->reader.opaque = lbr;
    lbr->reader.wants_verdicts = true;
    lbr->is_recording = on;
    pmu_branch_log_follow(CPU(pmu->cpu), &lbr->reader, on);
}

void x86_lbr_far_branch(X86PMU *pmu, uint64_t from)
{
    CPUState *cs = CPU(pmu->cpu);

    if (pmu->lbr.is_recording) {
        PMUBranch branch = {
            .from = from, .to = pmu->cpu->env.eip,
            .kind = PMU_SRC_FAR, .level = x86_pmu_level(cs),
        };

        pmu_branch_log_drain(cs);
        record_branches(&branch, 1, &pmu->lbr);
    }
}
