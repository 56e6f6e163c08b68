/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The registers and the state of Instruction-Based Sampling.
 */

#ifndef I386_AMD_PMU_IBS_H
#define I386_AMD_PMU_IBS_H

#include "accel/pmu/interrupt.h"
#include "accel/pmu/tag.h"
#include "internal.h"

/* The MSRs, in the order of their numbers */
enum {
    IBS_FETCH_CTL,
    IBS_FETCH_LINEAR,
    IBS_FETCH_PHYSICAL,
    IBS_OP_CTL,
    IBS_OP_RIP,
    IBS_OP_DATA,
    IBS_OP_DATA2,
    IBS_OP_DATA3,
    IBS_DATA_LINEAR,
    IBS_DATA_PHYSICAL,
    IBS_CONTROL,
    IBS_BRANCH_TARGET,
    IBS_FETCH_EXTENDED,
    IBS_REGISTERS
};

FIELD(FETCH_CTL, PERIOD, 0, 16)
FIELD(FETCH_CTL, COUNT, 16, 16)
FIELD(FETCH_CTL, LATENCY, 32, 16)
FIELD(FETCH_CTL, ENABLE, 48, 1)
FIELD(FETCH_CTL, VALID, 49, 1)
FIELD(FETCH_CTL, COMPLETE, 50, 1)
FIELD(FETCH_CTL, L1_MISS, 51, 1)
FIELD(FETCH_CTL, PHYSICAL_VALID, 52, 1)
FIELD(FETCH_CTL, PAGE_SIZE, 53, 2)
FIELD(FETCH_CTL, L1_TLB_MISS, 55, 1)
FIELD(FETCH_CTL, L2_TLB_MISS, 56, 1)
FIELD(FETCH_CTL, RANDOMIZE, 57, 1)
FIELD(FETCH_CTL, L2_MISS, 58, 1)
FIELD(FETCH_CTL, L3_MISS_ONLY, 59, 1)
FIELD(FETCH_CTL, L3_MISS, 61, 1)
#define FETCH_CTL_WRITABLE \
    (R_FETCH_CTL_PERIOD_MASK | R_FETCH_CTL_ENABLE_MASK | \
     R_FETCH_CTL_VALID_MASK | R_FETCH_CTL_RANDOMIZE_MASK | \
     R_FETCH_CTL_L3_MISS_ONLY_MASK)

FIELD(OP_CTL, PERIOD_LOW, 0, 16)
FIELD(OP_CTL, L3_MISS_ONLY, 16, 1)
FIELD(OP_CTL, ENABLE, 17, 1)
FIELD(OP_CTL, VALID, 18, 1)
FIELD(OP_CTL, COUNT_OPS, 19, 1)
FIELD(OP_CTL, PERIOD_HIGH, 20, 7)
FIELD(OP_CTL, COUNT, 32, 27)
#define OP_CTL_WRITABLE MAKE_64BIT_MASK(0, 27)

#define APIC_EXTENDED_LVT   0x50
#define IBS_LVTS            4

typedef struct IBSUnit {
    AMDIBS *ibs;
    PMUCounter counter;
} IBSUnit;

struct AMDIBS {
    X86CPU *cpu;
    uint64_t regs[IBS_REGISTERS];
    uint32_t lvt[IBS_LVTS];
    IBSUnit fetch, op;
    uint64_t draws;
    PMUWire wire;
};

/* ibs-sample.c. Fill in a unit's registers, but not its count or valid bit */
void ibs_describe_fetch(uint64_t *regs, const PMUTag *tag);
void ibs_describe_op(uint64_t *regs, const PMUTag *tag);

#endif
