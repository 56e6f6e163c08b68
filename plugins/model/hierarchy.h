/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One CPU's memory hierarchy: its TLBs, caches and prefetcher */

#ifndef PERFVM_MODEL_HIERARCHY_H
#define PERFVM_MODEL_HIERARCHY_H

#include "coherence.h"
#include "memory.h"
#include "tlb.h"

/*
 * The engine logs a fetch only when execution enters another block of this
 * size, or another line if lines are shorter.
 */
#define MAX_FETCH_BYTES 64

/* What all CPUs share. It starts out zeroed. */
typedef struct Machine {
    Cache llc;
    Memory memory;
    Coherence coherence;
} Machine;

#define KNOWN_FRAMES 256

/* The cached translation of one frame of virtual addresses */
typedef struct KnownFrame {
    uint64_t key;           /* its last address, adjusted by kind of access */
    uint64_t offset;        /* add this to an address for its offset in RAM */
    uint64_t colour;
    uint32_t page_bits;
    uint32_t flushes;       /* valid while this equals Hierarchy.flushes */
} KnownFrame;

#define PATHS 16

typedef struct Hierarchy {
    /* By path_of(). Those of any level but @level have hints that never hit. */
    Way **lines[PATHS];
    Entry **pages[PATHS];
    uint64_t units[PATHS];  /* what one hit adds to the tallies */
    unsigned level;
    Way *no_hints[HINTS];
    FirstLevel l1[SIDES];
    Tlb tlb;
    /* With coherence, stores have hints only for lines that this CPU owns. */
    Way *store_hints[HINTS];
    Way no_way;
    uint64_t now;
    Cache *l2;
    Machine *machine;
    struct qemu_pmu_cpu cpu;
    unsigned seat;
    bool is_coherent;
    BlockShape line;
    /* The last line fetched. Used only if a line exceeds MAX_FETCH_BYTES. */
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
