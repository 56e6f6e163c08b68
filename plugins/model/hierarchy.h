/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One CPU's caches, TLBs and prefetcher.
 */

#ifndef PERFVM_MODEL_HIERARCHY_H
#define PERFVM_MODEL_HIERARCHY_H

#include "config.h"

/* The first level, for code or for data. */
typedef struct Side {
    Cache l1;
    Cache tlb;
} Side;

typedef struct Hierarchy {
    Side sides[2];
    Cache l2;
    Cache l2tlb;
    Cache *llc;     /* shared */
    unsigned line_bits;
    unsigned page_bits;
    uint64_t fetched_line;
    bool prefetch;
    struct Penalties penalty;
} Hierarchy;

/* @config is complete. */
void hierarchy_init_llc(Cache *llc, const Config *config);
void hierarchy_init(Hierarchy *h, const Config *config, Cache *llc);
void hierarchy_destroy(Hierarchy *h);

void hierarchy_run(Hierarchy *h, const struct qemu_pmu_access *accesses,
                   size_t n, struct qemu_pmu_counts *counts);

#endif
