/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Count the bytes that guest instructions load and store. An access is
 * counted once it has succeeded.
 */

#ifndef ACCEL_PMU_MEMORY_H
#define ACCEL_PMU_MEMORY_H

#include "accel/pmu/engine.h"
#include "exec/memopidx.h"
#include "exec/translation-block.h"
#include "hw/core/cpu.h"

static inline PMUSource pmu_bytes_source(bool store)
{
    return store ? PMU_SRC_BYTES_WRITTEN : PMU_SRC_BYTES_READ;
}

/* Emit this after a load or store of translated code. */
void pmu_gen_access(MemOpIdx oi, bool store);

/* For a helper that reaches guest memory through a host pointer. */
static inline void pmu_count_bytes(CPUState *cpu, uint32_t bytes, bool store)
{
    if (unlikely(cpu->tcg_cflags & CF_PMU_MEMORY)) {
        pmu_engine_add(cpu, pmu_bytes_source(store), bytes);
    }
}

/* The functions of cpu_ldst.h and the atomic helpers call this themselves. */
static inline void pmu_count_access(CPUState *cpu, MemOpIdx oi, bool store)
{
    pmu_count_bytes(cpu, memop_size(get_memop(oi)), store);
}

#endif
