/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One CPU's way to memory: its TLBs, caches and prefetcher.
 */

#ifndef PERFVM_MODEL_HIERARCHY_H
#define PERFVM_MODEL_HIERARCHY_H

#include "coherence.h"
#include "memory.h"
#include "tlb.h"

/* No fetch is from the same piece of this size, or line, as the last. */
#define MAX_FETCH_BYTES 64

/* What all CPUs share. It starts out zeroed. */
typedef struct Machine {
    Cache llc;
    Memory memory;
    Coherence coherence;
} Machine;

#define KNOWN_FRAMES 256

/* What a frame's worth of addresses were last found to be */
typedef struct KnownFrame {
    uint64_t key;           /* their last, less who used them and how */
    uint64_t offset;        /* in RAM, less the address */
    uint64_t colour;
    uint32_t page_bits;
    uint32_t flushes;       /* it holds until the next */
} KnownFrame;

/* Where the accesses of one kind find their hints */
typedef struct Path {
    Way **lines;
    Entry **pages;
    uint64_t unit;          /* of its field in a tally of hits */
} Path;

typedef struct Hierarchy {
    Path paths[QEMU_PMU_STORE + 1];
    FirstLevel l1[SIDES];
    Tlb tlb;
    /* With coherence, these lead only to lines that no other CPU holds. */
    Way *store_hints[HINTS];
    Way no_way;
    uint64_t now;
    Cache *l2;
    Machine *machine;
    struct qemu_pmu_cpu cpu;
    unsigned seat;
    bool is_coherent;
    BlockShape line;
    /* Its tag. It is kept only if a line has room for two fetches. */
    uint64_t fetched_line;
    bool prefetch;
    uint16_t stall[QEMU_PMU_EVENTS];
    uint32_t flushes;
    KnownFrame known[KNOWN_FRAMES];
} Hierarchy;

/* @config is complete. Only one CPU at a time may join @machine. */
void hierarchy_init(Hierarchy *h, const Config *config,
                    const struct qemu_pmu_cpu *cpu, Machine *machine);
void hierarchy_destroy(Hierarchy *h);
void machine_destroy(Machine *machine);

void hierarchy_run(Hierarchy *h, const struct qemu_pmu_access *accesses,
                   size_t n, struct qemu_pmu_counts *counts);
void hierarchy_flush(Hierarchy *h, uint64_t first, uint64_t last);

#endif
