/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tell the engine of the contiguous loads and stores of SVE and SME, whose
 * helpers go straight to RAM. Neighbouring active elements are one access.
 */

#ifndef TARGET_ARM_TCG_ENGINE_SVE_H
#define TARGET_ARM_TCG_ENGINE_SVE_H

#include "accel/pmu/memory.h"

/*
 * Count the active elements at register offsets @first to @last. Each takes
 * @bytes of memory, and the register's element 0 corresponds to @address.
 */
static inline void sve_count_elements(CPUARMState *env, const uint64_t *active,
                                      vaddr address, intptr_t first,
                                      intptr_t last, int esz, int bytes,
                                      bool store)
{
    uint32_t run = 0;

    if (!pmu_counts_memory(env_cpu(env)) || first < 0) {
        return;
    }
    for (intptr_t at = first; run || at <= last; at += 1 << esz) {
        if (at <= last && extract64(active[at / 64], at % 64, 1)) {
            run += bytes;
        } else {
            pmu_count_lines(env_cpu(env), address + (at >> esz) * bytes - run,
                            run, store);
            run = 0;
        }
    }
}

/* An element that spans two pages takes the slow path, which counts it. */
static inline void sve_count_vector(CPUARMState *env, const SVEContLdSt *info,
                                    const uint64_t *active, vaddr address,
                                    int esz, int bytes, bool store)
{
    for (int page = 0; page < 2; page++) {
        sve_count_elements(env, active, address, info->reg_off_first[page],
                           info->reg_off_last[page], esz, bytes, store);
    }
}

#endif
