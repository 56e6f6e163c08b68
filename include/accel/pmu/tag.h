/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Precise samples: all that the engine knows of one instruction, its tag.
 *
 * If a counter has "tags" set, the instruction that completes its period runs
 * in a block of its own, and the alarm_fn may call pmu_tag(). If the engine
 * could not foresee which instruction would complete the period, it tags the
 * next one that adds to the count. Until the period ends, this costs no more
 * than any alarm. The rules of engine.h on threads apply.
 */

#ifndef ACCEL_PMU_TAG_H
#define ACCEL_PMU_TAG_H

#include "accel/pmu/branch-log.h"

/* Where an access found its data, from the fastest to the slowest. */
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
    /* The model's penalties, which are known even if it adds no stalls. */
    uint32_t miss_cycles, tlb_cycles;
} PMUTaggedAccess;

typedef struct PMUTag {
    uint64_t pc;
    uint32_t level;
    /* If the instruction has several loads or stores, these are the slowest. */
    PMUTaggedAccess fetch, load, store;
    /* Its kind is PMU_NOT_A_BRANCH unless the instruction logged a branch. */
    PMUBranch branch;
    uint32_t branch_cycles;
} PMUTag;

const PMUTag *pmu_tag(CPUState *cpu);

/* Returns the instruction's load, or else its store, or else NULL. */
static inline const PMUTaggedAccess *pmu_tag_data(const PMUTag *tag)
{
    return tag->load.size ? &tag->load : tag->store.size ? &tag->store : NULL;
}

/*
 * A tag's supplier needs warm caches, and its verdict on a branch needs a
 * trained predictor. So start the model for @events, and keep it running for an
 * idle spell (see features.c). If the machine has no model, warn that the
 * samples named by @what will show no misses.
 */
void pmu_tag_needs_model(CPUState *cpu, uint64_t events, const char *what);

/*
 * Cycles are so regular that a fixed @period would tag the same few
 * instructions of a loop. This returns one that differs by at most an eighth,
 * and by 0 on average. It advances *@draws, which the caller migrates.
 */
uint64_t pmu_tag_dither(CPUState *cpu, uint64_t *draws, uint64_t period);

#endif
