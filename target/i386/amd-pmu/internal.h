/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The state of AMD's core PMU.
 */

#ifndef I386_AMD_PMU_INTERNAL_H
#define I386_AMD_PMU_INTERNAL_H

#include "../pmu/vendor.h"

#define AMD_LEGACY_COUNTERS 4
#define AMD_CORE_COUNTERS   6
/* No chip has as many, but PerfMonV2's CPUID leaf can announce them. */
#define AMD_MAX_COUNTERS    15
#define AMD_LBR_DEPTH       16

FIELD(PERF_CTL, EVENT_LOW, 0, 8)
FIELD(PERF_CTL, UNIT_MASK, 8, 8)
FIELD(PERF_CTL, USER, 16, 1)
FIELD(PERF_CTL, OS, 17, 1)
FIELD(PERF_CTL, EDGE, 18, 1)
FIELD(PERF_CTL, INT, 20, 1)
FIELD(PERF_CTL, EN, 22, 1)
FIELD(PERF_CTL, INV, 23, 1)
FIELD(PERF_CTL, CNT_MASK, 24, 8)
FIELD(PERF_CTL, EVENT_HIGH, 32, 4)
FIELD(PERF_CTL, GUEST_ONLY, 40, 1)
FIELD(PERF_CTL, HOST_ONLY, 41, 1)

#define GLOBAL_STATUS_LBR_FROZEN BIT_ULL(58)

typedef enum AMDPMUGeneration {
    AMD_PMU_LEGACY,
    AMD_PMU_CORE,
    AMD_PMU_V2,
} AMDPMUGeneration;

typedef struct AMDCounter {
    struct AMDPMU *pmu;
    uint64_t control;
    /* Decoding is slow, so keep the last control value and what it selects. */
    uint64_t decoded_control;
    X86Selection selection;
    X86Counter value;
} AMDCounter;

/* The registers that control X86PMU.lbr */
typedef struct AMDLBR {
    uint64_t debug_control;
    uint64_t extension_config;
    uint64_t select;
} AMDLBR;

typedef struct AMDIBS AMDIBS;

typedef struct AMDPMU {
    X86PMU x86;
    uint8_t generation;
    uint8_t num_counters;
    uint8_t has_lbr;

    AMDCounter counter[AMD_MAX_COUNTERS];
    /* Before PerfMonV2 the guest sees neither, and all counters are on. */
    uint64_t global_control;
    uint64_t global_status;
    AMDLBR lbr;
    AMDIBS *ibs;    /* NULL without pmu-ibs */
} AMDPMU;

#define AMD_PMU(pmu) container_of(pmu, AMDPMU, x86)

/* events.c */
X86Selection amd_pmu_decode_control(const CPUX86State *env, uint64_t control);

/* names.c */
const char *amd_pmu_event_name(uint64_t raw_event, bool is_zen);

/* counters.c */
void amd_counters_init(AMDPMU *pmu);
void amd_counters_reset(AMDPMU *pmu);
void amd_counters_update(AMDPMU *pmu);
bool amd_pmu_rdmsr(X86PMU *x86, uint32_t msr, uint64_t *value, uintptr_t ra);
bool amd_pmu_wrmsr(X86PMU *x86, uint32_t msr, uint64_t value, uintptr_t ra);
uint64_t amd_pmu_rdpmc(X86PMU *x86, uint32_t index, uintptr_t ra);

/* ibs.c. Reads and writes return false for another MSR, or a NULL @ibs. */
AMDIBS *amd_ibs_new(X86CPU *cpu);
void amd_ibs_free(AMDIBS *ibs);
void amd_ibs_reset(AMDIBS *ibs);
void amd_ibs_query(AMDIBS *ibs, PmuInfo *info);
bool amd_ibs_read(AMDIBS *ibs, uint32_t msr, uint64_t *value);
bool amd_ibs_write(AMDIBS *ibs, uint32_t msr, uint64_t value);
uint32_t *amd_ibs_find_lvt(X86PMU *x86, int index);

/* lbr.c */
void amd_lbr_reset(AMDPMU *pmu);
/* Call this after changing a register of AMDLBR, or the frozen bit. */
void amd_lbr_update(AMDPMU *pmu);
void amd_lbr_overflow(AMDPMU *pmu);
bool amd_lbr_read(AMDPMU *pmu, uint32_t msr, uint64_t *value);
bool amd_lbr_write(AMDPMU *pmu, uint32_t msr, uint64_t value);

#endif
