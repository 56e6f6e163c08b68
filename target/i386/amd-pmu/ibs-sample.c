/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A tagged instruction, as the registers of Zen 4's IBS describe it.
 */

#include "qemu/osdep.h"
#include "ibs.h"

FIELD(OP_DATA, COMPLETION_TO_RETIRE, 0, 16)
FIELD(OP_DATA, TAG_TO_RETIRE, 16, 16)
FIELD(OP_DATA, RETURN, 34, 1)
FIELD(OP_DATA, TAKEN, 35, 1)
FIELD(OP_DATA, MISPREDICTED, 36, 1)
FIELD(OP_DATA, BRANCH, 37, 1)

#define DATA2_OWN_COMPLEX   0x01
#define DATA2_DRAM          0x03
#define DATA2_UNMODIFIED    0x20

FIELD(OP_DATA3, LOAD, 0, 1)
FIELD(OP_DATA3, STORE, 1, 1)
FIELD(OP_DATA3, L1_TLB_MISS, 2, 1)
FIELD(OP_DATA3, L2_TLB_MISS, 3, 1)
FIELD(OP_DATA3, PAGE_SIZE, 4, 2)
FIELD(OP_DATA3, L1_MISS, 7, 1)
FIELD(OP_DATA3, MISALIGNED, 8, 1)
FIELD(OP_DATA3, LINEAR_VALID, 17, 1)
FIELD(OP_DATA3, PHYSICAL_VALID, 18, 1)
FIELD(OP_DATA3, L2_MISS, 20, 1)
FIELD(OP_DATA3, WIDTH, 22, 4)
FIELD(OP_DATA3, MISS_LATENCY, 32, 16)
FIELD(OP_DATA3, TLB_LATENCY, 48, 16)

#define LINE_BYTES 64

#define SET(value, reg, field, to) (value = FIELD_DP64(value, reg, field, to))

static unsigned page_size_of(const PMUTaggedAccess *access)
{
    return (access->page_bits >= 21) + (access->page_bits >= 30);
}

static uint32_t cycles_of(const PMUTaggedAccess *access)
{
    return access ? access->miss_cycles + access->tlb_cycles : 0;
}

void ibs_describe_fetch(uint64_t *regs, const PMUTag *tag)
{
    const PMUTaggedAccess *fetch = &tag->fetch;
    uint64_t control = regs[IBS_FETCH_CTL] | R_FETCH_CTL_COMPLETE_MASK;

    SET(control, FETCH_CTL, LATENCY, 1 + cycles_of(fetch));
    SET(control, FETCH_CTL, L1_MISS, fetch->supplier > PMU_FROM_L1);
    SET(control, FETCH_CTL, L2_MISS, fetch->supplier > PMU_FROM_L2);
    SET(control, FETCH_CTL, L3_MISS, fetch->supplier == PMU_FROM_MEMORY);
    SET(control, FETCH_CTL, L1_TLB_MISS, fetch->missed_tlb);
    SET(control, FETCH_CTL, L2_TLB_MISS, fetch->walked);
    SET(control, FETCH_CTL, PHYSICAL_VALID, !!fetch->page_bits);
    SET(control, FETCH_CTL, PAGE_SIZE, page_size_of(fetch));
    regs[IBS_FETCH_CTL] = control;
    regs[IBS_FETCH_LINEAR] = tag->pc;
    regs[IBS_FETCH_PHYSICAL] = fetch->physical;
    regs[IBS_FETCH_EXTENDED] = fetch->tlb_cycles;
}

static uint64_t describe_retirement(const PMUTag *tag)
{
    unsigned kind = tag->branch.kind;
    uint64_t data = 0;

    SET(data, OP_DATA, COMPLETION_TO_RETIRE, 1);
    SET(data, OP_DATA, TAG_TO_RETIRE, 1 + cycles_of(pmu_tag_data(tag)));
    SET(data, OP_DATA, BRANCH, kind != PMU_NOT_A_BRANCH);
    SET(data, OP_DATA, TAKEN, !!(BIT(kind) & PMU_EVENT_TAKEN));
    SET(data, OP_DATA, RETURN, kind == PMU_SRC_RETURN);
    SET(data, OP_DATA, MISPREDICTED, tag->branch.mispredicted);
    return data;
}

/*
 * Without the model, report a miss in L1 and L2 with no data source, which
 * Linux reads as "unknown".
 */
static uint64_t describe_access(const PMUTaggedAccess *access)
{
    uint64_t data = R_OP_DATA3_LINEAR_VALID_MASK;

    SET(data, OP_DATA3, L1_TLB_MISS, access->missed_tlb);
    SET(data, OP_DATA3, L2_TLB_MISS, access->walked);
    SET(data, OP_DATA3, TLB_LATENCY, access->tlb_cycles);
    SET(data, OP_DATA3, PAGE_SIZE, page_size_of(access));
    SET(data, OP_DATA3, PHYSICAL_VALID, !!access->page_bits);
    SET(data, OP_DATA3, L1_MISS, access->supplier != PMU_FROM_L1);
    SET(data, OP_DATA3, L2_MISS, access->supplier != PMU_FROM_L1 &&
                                 access->supplier != PMU_FROM_L2);
    SET(data, OP_DATA3, MISS_LATENCY, access->miss_cycles);
    SET(data, OP_DATA3, MISALIGNED,
        access->address % LINE_BYTES + access->size > LINE_BYTES);
    SET(data, OP_DATA3, WIDTH, 32 - clz32(access->size));
    return data;
}

void ibs_describe_op(uint64_t *regs, const PMUTag *tag)
{
    static const uint8_t sources[PMU_FROM_MEMORY + 1] = {
        [PMU_FROM_LLC] = DATA2_OWN_COMPLEX | DATA2_UNMODIFIED,
        [PMU_FROM_WRITER] = DATA2_OWN_COMPLEX,
        [PMU_FROM_MEMORY] = DATA2_DRAM,
    };
    const PMUTaggedAccess *access = pmu_tag_data(tag);

    regs[IBS_OP_RIP] = tag->pc;
    regs[IBS_OP_DATA] = describe_retirement(tag);
    regs[IBS_OP_DATA2] = sources[tag->load.supplier];
    regs[IBS_OP_DATA3] = access ? describe_access(access) : 0;
    SET(regs[IBS_OP_DATA3], OP_DATA3, LOAD, !!tag->load.size);
    SET(regs[IBS_OP_DATA3], OP_DATA3, STORE, !!tag->store.size);
    regs[IBS_DATA_LINEAR] = access ? access->address : 0;
    regs[IBS_DATA_PHYSICAL] = access ? access->physical : 0;
    regs[IBS_BRANCH_TARGET] = tag->branch.to;
}
