/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Precise samples: all that the engine knows of one instruction.
 *
 * A counter with "tags" set has the instruction that completes its alarm run
 * by itself, and its alarm_fn may call pmu_tag(). If an instruction completes
 * it unforeseen, the next one that adds to the count is tagged in its place.
 * Until then this costs what any alarm does. The rules of engine.h on threads
 * apply.
 */

#ifndef ACCEL_PMU_TAG_H
#define ACCEL_PMU_TAG_H

#include "accel/pmu/branch-log.h"

/* From the fastest to the slowest */
typedef enum PMUSupplier {
    PMU_FROM_UNKNOWN,       /* the model didn't run */
    PMU_FROM_L1,
    PMU_FROM_L2,
    PMU_FROM_LLC,
    PMU_FROM_WRITER,        /* another CPU had changed the line */
    PMU_FROM_MEMORY,
} PMUSupplier;

typedef struct PMUTaggedAccess {
    uint16_t size;          /* 0 if there was no such access */
    uint64_t address;
    /* 0 if the physical address isn't known */
    uint8_t page_bits;
    uint64_t physical;

    PMUSupplier supplier;
    bool missed_tlb, walked;
    /* The model's penalties, with or without timing */
    uint32_t miss_cycles, tlb_cycles;
} PMUTaggedAccess;

typedef struct PMUTag {
    uint64_t pc;
    uint32_t level;
    /* Of several loads or stores, the slowest */
    PMUTaggedAccess fetch, load, store;
    /* Of kind PMU_NOT_A_BRANCH if it was none, or one that isn't logged */
    PMUBranch branch;
    uint32_t branch_cycles;
} PMUTag;

const PMUTag *pmu_tag(CPUState *cpu);

/* An instruction that does both is known by its load. NULL if it did neither */
static inline const PMUTaggedAccess *pmu_tag_data(const PMUTag *tag)
{
    return tag->load.size ? &tag->load : tag->store.size ? &tag->store : NULL;
}

/*
 * Suppliers need warm caches, and verdicts on branches a trained predictor. So
 * start the model for @events, and keep it running for an idle spell from now.
 * If the machine has none, tell the user that @what lack them.
 */
void pmu_tag_needs_model(CPUState *cpu, uint64_t events, const char *what);

/*
 * Cycles are so regular that a fixed @period would tag the same few
 * instructions of a loop. This returns one that differs by at most an eighth,
 * and by 0 on average. It advances *@draws, which the caller migrates.
 */
uint64_t pmu_tag_dither(CPUState *cpu, uint64_t *draws, uint64_t period);

#endif
