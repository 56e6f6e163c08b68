/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The Branch History Rolling Buffer (Book III of the Power ISA): the addresses
 * of the last taken branches, each followed by its target unless the
 * instruction gives that. It records while MMCR0[PMAE] is set, so an alert
 * freezes it. The branch log feeds it.
 *
 * POWER9 can't turn the BHRB off, and recording all the time would slow down
 * all counting. So on POWER9 it records only if the guest has recently cleared
 * or read it.
 */

#include "qemu/osdep.h"
#include "migration/vmstate.h"
#include "cpu.h"
#include "exact-pmu.h"
#include "pmu-engine.h"

#define ENTRY_MISPREDICTED  BIT(0)
#define ENTRY_IS_TARGET     BIT(1)

/*
 * On POWER9, recording stops this long after the last use. No sampling period
 * of cycles or instructions is longer.
 */
#define LAPSE_INSNS         (1ULL << 31)

enum { FILTER_NONE, FILTER_CALLS, FILTER_INDIRECT_CALLS, FILTER_CONDITIONAL };

static bool can_disable(const PPCExactBHRB *bhrb)
{
    return bhrb->cpu->env.insns_flags2 & PPC2_ISA310;
}

static bool is_selected(const PPCExactBHRB *bhrb, const PMUBranch *branch)
{
    static const uint8_t needs[] = {
        [FILTER_CALLS] = PPC_BRANCH_LINKS,
        [FILTER_INDIRECT_CALLS] = PPC_BRANCH_LINKS | PPC_BRANCH_INDIRECT,
        [FILTER_CONDITIONAL] = PPC_BRANCH_CONDITIONAL,
    };

    return branch->kind != PMU_SRC_COND_SKIPPED &&
           (bhrb->levels & BIT(branch->level)) &&
           !(needs[bhrb->filter] & ~branch->traits);
}

static void record_branches(const PMUBranch *branches, size_t n, void *opaque)
{
    PPCExactBHRB *bhrb = opaque;
    const PMUBranch *kept[BHRB_ENTRIES];
    int count = 0;

    /* Only the newest few survive, so search from the end. */
    while (n-- && count < BHRB_ENTRIES) {
        kept[count] = &branches[n];
        count += is_selected(bhrb, &branches[n]);
    }
    while (count--) {
        const PMUBranch *branch = kept[count];

        bhrb->ring[++bhrb->newest % BHRB_ENTRIES] = branch->from;
        if (branch->traits & PPC_BRANCH_INDIRECT) {
            bhrb->ring[++bhrb->newest % BHRB_ENTRIES] = branch->to |
                                                        ENTRY_IS_TARGET;
        }
        bhrb->ring[bhrb->newest % BHRB_ENTRIES] |=
            branch->mispredicted ? ENTRY_MISPREDICTED : 0;
    }
}

static void follow_log(PPCExactBHRB *bhrb)
{
    pmu_branch_log_follow(CPU(bhrb->cpu), &bhrb->reader,
                          bhrb->levels && (can_disable(bhrb) || bhrb->is_used));
}

static void apply_use(PPCExactBHRB *bhrb)
{
    pmu_counter_select(&bhrb->lapse, bhrb->is_used ? PMU_EVENT_INSNS : 0,
                       PMU_ALL_LEVELS);
    follow_log(bhrb);
}

static void set_used(PPCExactBHRB *bhrb, bool is_used)
{
    if (is_used != bhrb->is_used) {
        bhrb->is_used = is_used;
        apply_use(bhrb);
    }
}

static void note_use(PPCExactBHRB *bhrb)
{
    if (!can_disable(bhrb)) {
        set_used(bhrb, true);
        pmu_counter_set_alarm(&bhrb->lapse, LAPSE_INSNS);
    }
}

static void clear_ring(PPCExactBHRB *bhrb)
{
    pmu_branch_log_drain(CPU(bhrb->cpu));
    memset(bhrb->ring, 0, sizeof(bhrb->ring));
}

void exact_bhrb_reset(PPCExactBHRB *bhrb)
{
    set_used(bhrb, false);
    clear_ring(bhrb);
}

static void lapsed(PMUCounter *counter, void *opaque)
{
    exact_bhrb_reset(opaque);
}

void exact_bhrb_init(PPCExactBHRB *bhrb, PowerPCCPU *cpu)
{
    *bhrb = (PPCExactBHRB) {
        cpu, { record_branches, bhrb, .wants_verdicts = true }
    };
    pmu_counter_init(&bhrb->lapse, CPU(cpu), lapsed, bhrb);
}

void exact_bhrb_configure(PPCExactBHRB *bhrb, unsigned levels)
{
    const target_ulong *spr = bhrb->cpu->env.spr;
    unsigned filter = (spr[SPR_POWER_MMCRA] & MMCRA_IFM_MASK) >>
                      MMCRA_IFM_SHIFT;

    if (!(spr[SPR_POWER_MMCR0] & MMCR0_PMAE)) {
        levels = 0;
    } else if (can_disable(bhrb)) {
        levels &= spr[SPR_POWER_MMCRA] & MMCRA_BHRBRD ? 0 : PPC_USER_LEVELS;
    }
    if (levels != bhrb->levels || filter != bhrb->filter) {
        pmu_branch_log_drain(CPU(bhrb->cpu));
        bhrb->levels = levels;
        bhrb->filter = filter;
        follow_log(bhrb);
    }
}

void exact_bhrb_clear(PPCExactBHRB *bhrb)
{
    clear_ring(bhrb);
    note_use(bhrb);
}

uint64_t exact_bhrb_read(PPCExactBHRB *bhrb, unsigned age)
{
    uint64_t entry = bhrb->ring[(bhrb->newest - age) % BHRB_ENTRIES];
    /* Hide a target in the oldest entry, since its branch has rolled out. */
    unsigned entries = BHRB_ENTRIES - !!(entry & ENTRY_IS_TARGET);

    if (!age) {
        note_use(bhrb);
    }
    return age >= entries || (bhrb->cpu->env.spr[SPR_POWER_MMCR0] & MMCR0_PMAE)
           ? 0 : entry;
}

static int bhrb_post_load(void *opaque, int version_id)
{
    PPCExactBHRB *bhrb = opaque;

    if (bhrb->filter > FILTER_CONDITIONAL) {
        return -EINVAL;
    }
    apply_use(bhrb);
    return 0;
}

const VMStateDescription vmstate_exact_bhrb = {
    .name = "ppc-exact-bhrb",
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = bhrb_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32(levels, PPCExactBHRB),
        VMSTATE_UINT32(filter, PPCExactBHRB),
        VMSTATE_BOOL(is_used, PPCExactBHRB),
        VMSTATE_PMU_COUNTER(lapse, PPCExactBHRB),
        VMSTATE_UINT64_ARRAY(ring, PPCExactBHRB, BHRB_ENTRIES),
        VMSTATE_UINT8(newest, PPCExactBHRB),
        VMSTATE_END_OF_LIST()
    },
};
