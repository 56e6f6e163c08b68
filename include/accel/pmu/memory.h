/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Count the bytes that guest instructions load and store, and log the accesses
 * for the model, which follows the TLB too. An access is counted once it has
 * succeeded. These do nothing on a CPU that needs neither, and count nothing
 * outside a block.
 */

#ifndef ACCEL_PMU_MEMORY_H
#define ACCEL_PMU_MEMORY_H

#include "accel/pmu/engine.h"
#include "exec/memopidx.h"
#include "exec/translation-block.h"

struct TCGTemp;

static inline PMUSource pmu_bytes_source(bool store)
{
    return store ? PMU_SRC_BYTES_WRITTEN : PMU_SRC_BYTES_READ;
}

/* Emit the first before a load, and the second after a load or store. */
void pmu_gen_keep_address(struct TCGTemp *address);
void pmu_gen_access(struct TCGTemp *address, MemOpIdx oi, bool store);

/* Only for pmu_count_bytes(). */
void pmu_count_bytes_slow(CPUState *cpu, vaddr address, uint32_t bytes,
                          bool store);

static inline bool pmu_counts_memory(const CPUState *cpu)
{
    return unlikely(cpu->tcg_cflags & (CF_PMU_MEMORY | CF_PMU_MODEL));
}

/* For a helper that reaches guest memory through a host pointer. */
static inline void pmu_count_bytes(CPUState *cpu, vaddr address, uint32_t bytes,
                                   bool store)
{
    if (pmu_counts_memory(cpu)) {
        pmu_count_bytes_slow(cpu, address, bytes, store);
    }
}

/* Like pmu_count_bytes(), but make one access of each cache line in a range. */
static inline void pmu_count_lines(CPUState *cpu, vaddr address, uint32_t bytes,
                                   bool store)
{
    const unsigned line = 64;

    while (pmu_counts_memory(cpu) && bytes) {
        uint32_t piece = MIN(bytes, line - address % line);

        pmu_count_bytes_slow(cpu, address, piece, store);
        address += piece;
        bytes -= piece;
    }
}

/* The functions of cpu_ldst.h and the atomic helpers call this themselves. */
static inline void pmu_count_access(CPUState *cpu, vaddr address, MemOpIdx oi,
                                    bool store)
{
    pmu_count_bytes(cpu, address, memop_size(get_memop(oi)), store);
}

static inline void pmu_count_rmw(CPUState *cpu, vaddr address, MemOpIdx oi)
{
    pmu_count_access(cpu, address, oi, false);
    pmu_count_access(cpu, address, oi, true);
}

/*
 * Call this after probe_access() returned @host. If that is NULL, the caller
 * goes on to use cpu_ldst.h, which counts the access.
 */
static inline void pmu_count_probe(CPUState *cpu, vaddr address, uint32_t bytes,
                                   MMUAccessType type, const void *host)
{
    pmu_count_bytes(cpu, address, host ? bytes : 0, type == MMU_DATA_STORE);
}

/* Only for pmu_tlb_filled() and pmu_tlb_flushing(). */
void pmu_tlb_filled_slow(CPUState *cpu, int mmu_idx, const CPUTLBEntry *entry,
                         const CPUTLBEntryFull *full);
void pmu_tlb_flushing_slow(CPUState *cpu, unsigned mmu_modes, vaddr first,
                           vaddr last);

/* Call these after a fill and before a flush, without the TLB's lock held. */
static inline void pmu_tlb_filled(CPUState *cpu, int mmu_idx,
                                  const CPUTLBEntry *entry,
                                  const CPUTLBEntryFull *full)
{
    if (cpu->tcg_cflags & CF_PMU_MODEL) {
        pmu_tlb_filled_slow(cpu, mmu_idx, entry, full);
    }
}

static inline void pmu_tlb_flushing(CPUState *cpu, unsigned mmu_modes,
                                    vaddr first, vaddr last)
{
    if (cpu->tcg_cflags & CF_PMU_MODEL) {
        pmu_tlb_flushing_slow(cpu, mmu_modes, first, last);
    }
}

#endif
