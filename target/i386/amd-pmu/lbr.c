/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * LbrExtV2: a stack of the last 16 taken branches, which an overflow can
 * freeze. See "Last Branch Record Stack" in the AMD64 Architecture
 * Programmer's Manual, volume 2. The branch log feeds it.
 *
 * Far branches and interrupts bypass the log, because the privilege filter
 * looks at the level of a branch's target.
 */

#include "qemu/osdep.h"
#include "internal.h"
#include "exec/helper-proto.h"

#define MSR_DEBUG_CTL       0x000001d9
#define MSR_LBR_SELECT      0xc000010e
#define MSR_DBG_EXTN_CFG    0xc000010f
/* Pairs of From and To, the newest first. */
#define MSR_LBR_FIRST       0xc0010300
#define MSR_LBR_LAST        (MSR_LBR_FIRST + 2 * AMD_LBR_DEPTH - 1)

#define DEBUG_CTL_FREEZE_LBR    BIT_ULL(11)
#define DBG_EXTN_CFG_LBR        BIT_ULL(6)

/* A set bit suppresses. */
FIELD(LBR_SELECT, TO_KERNEL, 0, 1)
FIELD(LBR_SELECT, TO_USER, 1, 1)
FIELD(LBR_SELECT, CONDITIONAL, 2, 1)
FIELD(LBR_SELECT, CALL, 3, 1)
FIELD(LBR_SELECT, CALL_INDIRECT, 4, 1)
FIELD(LBR_SELECT, RETURN, 5, 1)
FIELD(LBR_SELECT, JUMP_INDIRECT, 6, 1)
FIELD(LBR_SELECT, JUMP, 7, 1)
FIELD(LBR_SELECT, FAR, 8, 1)
#define LBR_SELECT_WRITABLE MAKE_64BIT_MASK(0, 9)

FIELD(LBR_FROM, MISPREDICTED, 63, 1)
FIELD(LBR_TO, ADDRESS, 0, 61)
FIELD(LBR_TO, RESERVED, 61, 1)
FIELD(LBR_TO, VALID, 63, 1)

static const uint16_t suppressed_by[PMU_EXACT_SOURCES] = {
    [PMU_SRC_COND_TAKEN] = R_LBR_SELECT_CONDITIONAL_MASK,
    [PMU_SRC_CALL] = R_LBR_SELECT_CALL_MASK,
    [PMU_SRC_CALL_INDIRECT] = R_LBR_SELECT_CALL_INDIRECT_MASK,
    [PMU_SRC_RETURN] = R_LBR_SELECT_RETURN_MASK,
    [PMU_SRC_JUMP_INDIRECT] = R_LBR_SELECT_JUMP_INDIRECT_MASK,
    [PMU_SRC_JUMP] = R_LBR_SELECT_JUMP_MASK,
    [PMU_SRC_FAR] = R_LBR_SELECT_FAR_MASK,
};

static bool selected(const AMDLBR *lbr, const PMUBranch *branch)
{
    uint64_t level = branch->level & AMD_LEVEL_USER
        ? R_LBR_SELECT_TO_USER_MASK : R_LBR_SELECT_TO_KERNEL_MASK;

    return branch->kind != PMU_SRC_COND_SKIPPED &&
           !(lbr->select & (level | suppressed_by[branch->kind]));
}

static void record_branches(const PMUBranch *branches, size_t n, void *opaque)
{
    AMDLBR *lbr = opaque;
    const PMUBranch *kept[AMD_LBR_DEPTH];
    int count = 0;

    /* Only the newest few survive, so search from the end. */
    while (n-- && count < AMD_LBR_DEPTH) {
        if (selected(lbr, &branches[n])) {
            kept[count++] = &branches[n];
        }
    }
    while (count--) {
        lbr->newest = (lbr->newest + 1) % AMD_LBR_DEPTH;
        lbr->from[lbr->newest] = FIELD_DP64(kept[count]->from, LBR_FROM,
                                            MISPREDICTED,
                                            kept[count]->mispredicted);
        lbr->to[lbr->newest] = (kept[count]->to & R_LBR_TO_ADDRESS_MASK) |
                               R_LBR_TO_VALID_MASK;
    }
}

static bool recording(const AMDPMU *pmu)
{
    return pmu->has_lbr && (pmu->lbr.extension_config & DBG_EXTN_CFG_LBR) &&
           !(pmu->global_status & GLOBAL_STATUS_LBR_FROZEN);
}

void amd_lbr_update(AMDPMU *pmu)
{
    pmu_branch_log_follow(CPU(pmu->cpu), &pmu->lbr.reader, recording(pmu));
}

void amd_lbr_reset(AMDPMU *pmu)
{
    pmu_branch_log_follow(CPU(pmu->cpu), &pmu->lbr.reader, false);
    pmu->lbr = (AMDLBR) {
        .reader = { record_branches, &pmu->lbr, .wants_verdicts = true },
    };
}

void amd_lbr_overflow(AMDPMU *pmu)
{
    if (pmu->lbr.debug_control & DEBUG_CTL_FREEZE_LBR) {
        pmu->global_status |= GLOBAL_STATUS_LBR_FROZEN;
        amd_lbr_update(pmu);
    }
}

void amd_lbr_far_branch(AMDPMU *pmu, uint64_t from)
{
    CPUState *cs = CPU(pmu->cpu);

    if (recording(pmu)) {
        PMUBranch branch = {
            .from = from, .to = pmu->cpu->env.eip,
            .kind = PMU_SRC_FAR, .level = amd_pmu_level(cs),
        };

        pmu_branch_log_drain(cs);
        record_branches(&branch, 1, &pmu->lbr);
    }
}

void helper_amd_lbr_far_branch(CPUX86State *env, target_ulong from)
{
    amd_lbr_far_branch(env_archcpu(env)->amd_pmu, from);
}

/* Finds a register that is up to date, and the bits of it that are real. */
static uint64_t *find_register(AMDPMU *pmu, uint32_t msr, uint64_t *writable)
{
    AMDLBR *lbr = &pmu->lbr;
    unsigned slot;

    if (!pmu->has_lbr) {
        return NULL;
    }
    pmu_branch_log_drain(CPU(pmu->cpu));

    switch (msr) {
    case MSR_DEBUG_CTL:
        *writable = DEBUG_CTL_FREEZE_LBR;
        return &lbr->debug_control;
    case MSR_LBR_SELECT:
        *writable = LBR_SELECT_WRITABLE;
        return &lbr->select;
    case MSR_DBG_EXTN_CFG:
        *writable = DBG_EXTN_CFG_LBR;
        return &lbr->extension_config;
    case MSR_LBR_FIRST ... MSR_LBR_LAST:
        slot = (lbr->newest - (msr - MSR_LBR_FIRST) / 2) % AMD_LBR_DEPTH;
        *writable = msr % 2 ? ~R_LBR_TO_RESERVED_MASK : UINT64_MAX;
        return msr % 2 ? &lbr->to[slot] : &lbr->from[slot];
    default:
        return NULL;
    }
}

bool amd_lbr_read(AMDPMU *pmu, uint32_t msr, uint64_t *value)
{
    uint64_t writable;
    const uint64_t *reg = find_register(pmu, msr, &writable);

    if (reg) {
        *value = *reg;
    }
    return reg;
}

bool amd_lbr_write(AMDPMU *pmu, uint32_t msr, uint64_t value)
{
    uint64_t writable;
    uint64_t *reg = find_register(pmu, msr, &writable);

    if (reg) {
        *reg = value & writable;
        amd_lbr_update(pmu);
    }
    return reg;
}
