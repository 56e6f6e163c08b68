/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * MPERF and APERF, which count the cycles outside of halts at the nominal and
 * at the actual frequency. Here the two are the same. See "Effective Frequency
 * Interface" in the AMD64 Architecture Programmer's Manual, volume 2.
 */

#include "qemu/osdep.h"
#include "vendor.h"

/* APERF is the next register. */
#define MSR_MPERF 0xe7

void x86_aperf_enable(X86PMU *pmu, bool on)
{
    pmu_counter_select(&pmu->aperf.cycles, PMU_EVENT_CYCLES,
                       on && pmu->cpu->pmu_config.aperf ? PMU_ALL_LEVELS : 0);
}

void x86_aperf_reset(X86PMU *pmu)
{
    x86_aperf_enable(pmu, false);
    pmu->aperf = (X86Aperf) { };
    pmu_counter_init(&pmu->aperf.cycles, CPU(pmu->cpu), NULL, NULL);
    x86_aperf_enable(pmu, true);
}

static uint64_t *find_offset(X86PMU *pmu, uint32_t msr)
{
    uint32_t n = msr - MSR_MPERF;

    return n < ARRAY_SIZE(pmu->aperf.offset) && pmu->cpu->pmu_config.aperf
           ? &pmu->aperf.offset[n] : NULL;
}

bool x86_aperf_read(X86PMU *pmu, uint32_t msr, uint64_t *value)
{
    const uint64_t *offset = find_offset(pmu, msr);

    if (offset) {
        *value = pmu_counter_read(&pmu->aperf.cycles) + *offset;
    }
    return offset;
}

bool x86_aperf_write(X86PMU *pmu, uint32_t msr, uint64_t value)
{
    uint64_t *offset = find_offset(pmu, msr);

    if (offset) {
        *offset = value - pmu_counter_read(&pmu->aperf.cycles);
    }
    return offset;
}
