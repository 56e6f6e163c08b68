/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One CPU's caches, TLBs and prefetcher.
 */

#ifndef PERFVM_MODEL_HIERARCHY_H
#define PERFVM_MODEL_HIERARCHY_H

#include "config.h"
#include "first-level.h"

/* No fetch is from the same piece of this size, or line, as the last. */
#define MAX_FETCH_BYTES 64

/* The first level, for code or for data. */
typedef struct Side {
    FirstLevel l1;
    FirstLevel tlb;
} Side;

typedef struct Hierarchy {
    Side sides[2];
    const Side *side_of[QEMU_PMU_STORE + 1];
    uint64_t now;
    Cache l2;
    Cache l2tlb;
    Cache *llc;     /* shared */
    BlockShape line, page;
    /* Its tag. It is kept only if a line has room for two fetches. */
    uint64_t fetched_line;
    bool prefetch;
    struct Penalties penalty;
} Hierarchy;

/* @config is complete. */
void hierarchy_init_llc(Cache *llc, const Config *config);
void hierarchy_init(Hierarchy *h, const Config *config, Cache *llc);
void hierarchy_destroy(Hierarchy *h);

/* The longest stall of one access */
uint32_t hierarchy_max_stall(const struct Penalties *penalty);

void hierarchy_run(Hierarchy *h, const struct qemu_pmu_access *accesses,
                   size_t n, struct qemu_pmu_counts *counts);

#endif
