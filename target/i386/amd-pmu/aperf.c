/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * MPERF and APERF, which count the cycles outside of halts at the nominal and
 * at the actual frequency. Here the two are the same. See "Effective Frequency
 * Interface" in the AMD64 Architecture Programmer's Manual, volume 2.
 */

#include "qemu/osdep.h"
#include "migration/vmstate.h"
#include "internal.h"

#define MSR_MPERF           0x000000e7
/* A second pair, which no write changes */
#define MSR_MPERF_READ_ONLY 0xc00000e7

static bool has_aperf(void *opaque)
{
    return ((AMDPMU *)opaque)->cpu->amd_pmu_config.aperf;
}

void amd_aperf_stop(AMDPMU *pmu)
{
    pmu_counter_select(&pmu->aperf.cycles, 0, 0);
}

static void start(AMDPMU *pmu)
{
    pmu_counter_select(&pmu->aperf.cycles, PMU_EVENT_CYCLES,
                       has_aperf(pmu) ? PMU_ALL_LEVELS : 0);
}

void amd_aperf_reset(AMDPMU *pmu)
{
    amd_aperf_stop(pmu);
    pmu->aperf = (AMDAperf) { };
    pmu_counter_init(&pmu->aperf.cycles, CPU(pmu->cpu), NULL, NULL);
    start(pmu);
}

static bool is_in_pair(AMDPMU *pmu, uint32_t msr, uint32_t first)
{
    return msr - first < 2 && has_aperf(pmu);
}

bool amd_aperf_read(AMDPMU *pmu, uint32_t msr, uint64_t *value)
{
    bool is_writable = is_in_pair(pmu, msr, MSR_MPERF);

    if (!is_writable && !is_in_pair(pmu, msr, MSR_MPERF_READ_ONLY)) {
        return false;
    }
    *value = pmu_counter_read(&pmu->aperf.cycles) +
             (is_writable ? pmu->aperf.offset[msr - MSR_MPERF] : 0);
    return true;
}

bool amd_aperf_write(AMDPMU *pmu, uint32_t msr, uint64_t value)
{
    if (!is_in_pair(pmu, msr, MSR_MPERF)) {
        return false;
    }
    pmu->aperf.offset[msr - MSR_MPERF] =
        value - pmu_counter_read(&pmu->aperf.cycles);
    return true;
}

static int aperf_post_load(void *opaque, int version_id)
{
    start(opaque);
    return 0;
}

const VMStateDescription vmstate_amd_aperf = {
    .name = "amd-pmu/aperf",
    .version_id = 1,
    .minimum_version_id = 1,
    .needed = has_aperf,
    .post_load = aperf_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_PMU_COUNTER(aperf.cycles, AMDPMU),
        VMSTATE_UINT64_ARRAY(aperf.offset, AMDPMU, 2),
        VMSTATE_END_OF_LIST()
    },
};
