/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The state of AMD's core PMU.
 */

#ifndef I386_AMD_PMU_INTERNAL_H
#define I386_AMD_PMU_INTERNAL_H

#include "accel/pmu/branch-log.h"
#include "accel/pmu/engine.h"
#include "hw/registerfields.h"
#include "amd-pmu.h"

#define AMD_LEGACY_COUNTERS 4
#define AMD_CORE_COUNTERS   6
/* No chip has as many, but PerfMonV2's CPUID leaf can announce them. */
#define AMD_MAX_COUNTERS    15
#define AMD_LBR_DEPTH       16

/* The engine's privilege levels are these two bits. */
#define AMD_LEVEL_USER      1
#define AMD_LEVEL_GUEST     2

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

/* A counter's value is that of @included less that of @excluded. */
typedef struct AMDSelection {
    uint64_t included;
    const PMUTerm *terms;   /* in its place */
    uint64_t excluded;
    unsigned levels;
} AMDSelection;

typedef struct AMDCounter {
    struct AMDPMU *pmu;
    uint64_t control;
    /* What a value of the control means, since decoding one is slow. */
    uint64_t decoded_control;
    AMDSelection selection;
    PMUCounter included;
    PMUCounter excluded;
} AMDCounter;

typedef struct AMDLBR {
    PMUBranchReader reader;
    uint64_t debug_control;
    uint64_t extension_config;
    uint64_t select;
    /* A ring of register values. */
    uint8_t newest;
    uint64_t from[AMD_LBR_DEPTH];
    uint64_t to[AMD_LBR_DEPTH];
} AMDLBR;

typedef struct AMDAperf {
    PMUCounter cycles;      /* runs only with pmu-aperf */
    uint64_t offset[2];     /* of MPERF and APERF from that */
} AMDAperf;

typedef struct AMDIBS AMDIBS;

typedef struct AMDPMU {
    X86CPU *cpu;
    uint8_t generation;
    uint8_t num_counters;
    uint8_t has_lbr;

    AMDCounter counter[AMD_MAX_COUNTERS];
    /* Before PerfMonV2 the guest sees neither, and all counters are on. */
    uint64_t global_control;
    uint64_t global_status;
    AMDLBR lbr;
    AMDIBS *ibs;    /* NULL without pmu-ibs */
    AMDAperf aperf;
} AMDPMU;

static inline unsigned amd_pmu_level(CPUState *cs)
{
    uint32_t hflags = cpu_env(cs)->hflags;

    return (hflags & HF_CPL_MASK ? AMD_LEVEL_USER : 0) |
           (hflags & HF_GUEST_MASK ? AMD_LEVEL_GUEST : 0);
}

/* events.c */
AMDSelection amd_pmu_decode_control(const CPUX86State *env, uint64_t control);

/* names.c */
const char *amd_pmu_event_name(uint64_t raw_event, bool is_zen);

/* aperf.c. The last two return whether @msr is its. */
extern const VMStateDescription vmstate_amd_aperf;
void amd_aperf_reset(AMDPMU *pmu);
void amd_aperf_stop(AMDPMU *pmu);
bool amd_aperf_read(AMDPMU *pmu, uint32_t msr, uint64_t *value);
bool amd_aperf_write(AMDPMU *pmu, uint32_t msr, uint64_t value);

/* counters.c */
void amd_counters_init(AMDPMU *pmu);
void amd_counters_reset(AMDPMU *pmu);
void amd_counters_update(AMDPMU *pmu);
uint64_t amd_counter_read(const AMDCounter *counter);

/* ibs.c. The last two take a NULL @ibs, and return whether @msr is its. */
AMDIBS *amd_ibs_new(X86CPU *cpu);
void amd_ibs_free(AMDIBS *ibs);
void amd_ibs_reset(AMDIBS *ibs);
void amd_ibs_query(AMDIBS *ibs, PmuInfo *info);
bool amd_ibs_read(AMDIBS *ibs, uint32_t msr, uint64_t *value);
bool amd_ibs_write(AMDIBS *ibs, uint32_t msr, uint64_t value);

/* lbr.c */
void amd_lbr_reset(AMDPMU *pmu);
/* Call this after changing whether the stack is frozen. */
void amd_lbr_update(AMDPMU *pmu);
void amd_lbr_overflow(AMDPMU *pmu);
void amd_lbr_far_branch(AMDPMU *pmu, uint64_t from);
bool amd_lbr_read(AMDPMU *pmu, uint32_t msr, uint64_t *value);
bool amd_lbr_write(AMDPMU *pmu, uint32_t msr, uint64_t value);

#endif
