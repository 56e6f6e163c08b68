/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * LbrExtV2: a stack of the last 16 taken branches, which an overflow can
 * freeze. See "Last Branch Record Stack" in the AMD64 Architecture
 * Programmer's Manual, volume 2.
 */

#include "qemu/osdep.h"
#include "internal.h"

#define MSR_DEBUG_CTL       0x000001d9
#define MSR_LBR_SELECT      0xc000010e
#define MSR_DBG_EXTN_CFG    0xc000010f
/* Pairs of From and To, the newest first. */
#define MSR_LBR_FIRST       0xc0010300
#define MSR_LBR_LAST        (MSR_LBR_FIRST + 2 * AMD_LBR_DEPTH - 1)

#define DEBUG_CTL_FREEZE_LBR    BIT_ULL(11)
#define DBG_EXTN_CFG_LBR        BIT_ULL(6)

/* A set bit keeps branches of that kind out of the records. */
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

#define KERNEL_LEVELS   (BIT(0) | BIT(X86_LEVEL_GUEST))
#define USER_LEVELS     (KERNEL_LEVELS << X86_LEVEL_USER)

static void encode(const PMUBranch *branch, uint64_t *from, uint64_t *to)
{
    *from = FIELD_DP64(branch->from, LBR_FROM, MISPREDICTED,
                       branch->mispredicted);
    *to = (branch->to & R_LBR_TO_ADDRESS_MASK) | R_LBR_TO_VALID_MASK;
}

void amd_lbr_update(AMDPMU *pmu)
{
    uint64_t select = pmu->lbr.select;
    X86LBR *ring = &pmu->x86.lbr;
    bool is_enabled = pmu->has_lbr &&
                      (pmu->lbr.extension_config & DBG_EXTN_CFG_LBR);
    bool is_frozen = pmu->global_status & GLOBAL_STATUS_LBR_FROZEN;

    x86_lbr_enable(&pmu->x86, is_enabled && !is_frozen);
    if (!ring->is_recording) {
        return;
    }
    ring->levels = (select & R_LBR_SELECT_TO_KERNEL_MASK ? 0 : KERNEL_LEVELS) |
                   (select & R_LBR_SELECT_TO_USER_MASK ? 0 : USER_LEVELS);
    ring->sources = 0;
    for (int kind = PMU_SRC_COND_TAKEN; kind <= PMU_SRC_FAR; kind++) {
        ring->sources |= select & suppressed_by[kind] ? 0 : BIT(kind);
    }
}

void amd_lbr_reset(AMDPMU *pmu)
{
    x86_lbr_enable(&pmu->x86, false);
    pmu->x86.lbr = (X86LBR) { .depth = AMD_LBR_DEPTH, .encode = encode };
    pmu->lbr = (AMDLBR) { };
}

void amd_lbr_overflow(AMDPMU *pmu)
{
    if (pmu->lbr.debug_control & DEBUG_CTL_FREEZE_LBR) {
        pmu->global_status |= GLOBAL_STATUS_LBR_FROZEN;
        amd_lbr_update(pmu);
    }
}

/* Bring the records up to date, and find @msr and its writable bits. */
static uint64_t *find_register(AMDPMU *pmu, uint32_t msr, uint64_t *writable)
{
    AMDLBR *lbr = &pmu->lbr;
    X86LBR *ring = &pmu->x86.lbr;
    unsigned slot;

    if (!pmu->has_lbr) {
        return NULL;
    }
    pmu_branch_log_drain(CPU(pmu->x86.cpu));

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
        slot = (ring->newest - (msr - MSR_LBR_FIRST) / 2) % AMD_LBR_DEPTH;
        *writable = msr % 2 ? ~R_LBR_TO_RESERVED_MASK : UINT64_MAX;
        return msr % 2 ? &ring->to[slot] : &ring->from[slot];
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
