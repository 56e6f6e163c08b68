/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * AMD's core PMU as a part of the CPU: set-up, CPUID, reset and migration.
 */

#include "qemu/osdep.h"
#include "migration/vmstate.h"
#include "qemu/units.h"
#include "internal.h"

#define CPUID_L1_LEAF       0x80000005
#define CPUID_L2_L3_LEAF    0x80000006
#define CPUID_IBS_LEAF      0x8000001b
#define CPUID_PERFMON_LEAF  0x80000022

#define CPUID_APM_READ_ONLY_APERF   BIT(10)

/* The features of Zen 4's IBS */
#define IBS_CAPABILITIES    0xbff

FIELD(PERFMON_EAX, V2, 0, 1)
FIELD(PERFMON_EAX, LBR, 1, 1)
FIELD(PERFMON_EAX, LBR_FREEZE, 2, 1)
FIELD(PERFMON_EBX, COUNTERS, 0, 4)
FIELD(PERFMON_EBX, LBR_DEPTH, 4, 6)

static const char *const generation_names[] = {
    [AMD_PMU_LEGACY] = "legacy",
    [AMD_PMU_CORE] = "core",
    [AMD_PMU_V2] = "v2",
};

static void amd_pmu_cpuid(X86PMU *x86, uint32_t leaf, uint32_t subleaf,
                          uint32_t *eax, uint32_t *ebx, uint32_t *ecx,
                          uint32_t *edx)
{
    const AMDPMU *pmu = AMD_PMU(x86);

    if (leaf == CPUID_IBS_LEAF && pmu->ibs) {
        *eax = IBS_CAPABILITIES;
    }
    if (leaf != CPUID_PERFMON_LEAF || pmu->generation != AMD_PMU_V2) {
        return;
    }
    *eax = R_PERFMON_EAX_V2_MASK;
    *ebx = FIELD_DP32(0, PERFMON_EBX, COUNTERS, pmu->num_counters);
    if (pmu->has_lbr) {
        *eax |= R_PERFMON_EAX_LBR_MASK | R_PERFMON_EAX_LBR_FREEZE_MASK;
        *ebx = FIELD_DP32(*ebx, PERFMON_EBX, LBR_DEPTH, AMD_LBR_DEPTH);
    }
    if (x86->cpu->pmu_config.false_cpuid != UINT32_MAX) {
        *ebx = x86->cpu->pmu_config.false_cpuid;
    }
}

static void amd_pmu_reset(X86PMU *x86)
{
    AMDPMU *pmu = AMD_PMU(x86);

    amd_lbr_reset(pmu);
    amd_counters_reset(pmu);
    if (pmu->ibs) {
        amd_ibs_reset(pmu->ibs);
    }
}

static int amd_pmu_post_load(void *opaque, int version_id)
{
    AMDPMU *pmu = opaque;

    pmu->x86.lbr.newest %= AMD_LBR_DEPTH;
    amd_counters_update(pmu);
    amd_lbr_update(pmu);
    x86_aperf_enable(&pmu->x86, true);
    return 0;
}

static const VMStateDescription vmstate_amd_counter = {
    .name = "amd-pmu/counter",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(control, AMDCounter),
        VMSTATE_PMU_COUNTER(value.included, AMDCounter),
        VMSTATE_PMU_COUNTER(value.excluded, AMDCounter),
        VMSTATE_END_OF_LIST()
    },
};

static bool more_counters_needed(void *opaque)
{
    const AMDPMU *pmu = opaque;

    return pmu->num_counters > AMD_CORE_COUNTERS;
}

static const VMStateDescription vmstate_more_counters = {
    .name = "amd-pmu/more-counters",
    .version_id = 1,
    .minimum_version_id = 1,
    .needed = more_counters_needed,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT_SUB_ARRAY(counter, AMDPMU, AMD_CORE_COUNTERS,
                                 AMD_MAX_COUNTERS - AMD_CORE_COUNTERS, 1,
                                 vmstate_amd_counter, AMDCounter),
        VMSTATE_END_OF_LIST()
    },
};

static bool aperf_needed(void *opaque)
{
    const AMDPMU *pmu = opaque;

    return pmu->x86.cpu->pmu_config.aperf;
}

static const VMStateDescription vmstate_amd_aperf = {
    .name = "amd-pmu/aperf",
    .version_id = 1,
    .minimum_version_id = 1,
    .needed = aperf_needed,
    .fields = (const VMStateField[]) {
        VMSTATE_PMU_COUNTER(x86.aperf.cycles, AMDPMU),
        VMSTATE_UINT64_ARRAY(x86.aperf.offset, AMDPMU, 2),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_amd_pmu = {
    .name = "amd-pmu",
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = amd_pmu_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8_EQUAL(generation, AMDPMU,
                            "amd-pmu must be the same on both sides"),
        VMSTATE_UINT8_EQUAL(num_counters, AMDPMU,
                            "pmu-counters must be the same on both sides"),
        VMSTATE_UINT8_EQUAL(has_lbr, AMDPMU,
                            "pmu-lbr must be the same on both sides"),
        VMSTATE_STRUCT_SUB_ARRAY(counter, AMDPMU, 0, AMD_CORE_COUNTERS, 1,
                                 vmstate_amd_counter, AMDCounter),
        VMSTATE_UINT64(global_control, AMDPMU),
        VMSTATE_UINT64(global_status, AMDPMU),
        VMSTATE_UINT64(lbr.debug_control, AMDPMU),
        VMSTATE_UINT64(lbr.extension_config, AMDPMU),
        VMSTATE_UINT64(lbr.select, AMDPMU),
        VMSTATE_UINT8(x86.lbr.newest, AMDPMU),
        VMSTATE_UINT64_SUB_ARRAY(x86.lbr.from, AMDPMU, 0, AMD_LBR_DEPTH),
        VMSTATE_UINT64_SUB_ARRAY(x86.lbr.to, AMDPMU, 0, AMD_LBR_DEPTH),
        VMSTATE_END_OF_LIST()
    },
    .subsections = (const VMStateDescription * const []) {
        &vmstate_more_counters,
        &vmstate_amd_aperf,
        NULL
    },
};

static void query_counters(X86PMU *x86, PmuInfo *info)
{
    const AMDPMU *pmu = AMD_PMU(x86);

    for (int n = 0; n < pmu->num_counters; n++) {
        const AMDCounter *counter = &pmu->counter[n];
        g_autofree char *name = g_strdup_printf("PERF_CTR%d", n);

        pmu_info_add_counter(info, name, counter->control,
                             x86_counter_read(&counter->value),
                             pmu_counter_running(&counter->value.included));
    }
    if (pmu->ibs) {
        amd_ibs_query(pmu->ibs, info);
    }
}

/* Decode the associativity of the L2 or L3 from its CPUID register. */
static uint32_t decode_ways(uint32_t reg)
{
    static const uint8_t ways[16] = {
        0, 1, 2, 3, 4, 6, 8, 0, 16, 0, 32, 48, 64, 96, 128
    };

    return ways[extract32(reg, 12, 4)];
}

static void describe_caches(X86PMU *x86, struct qemu_pmu_cpu *info)
{
    CPUX86State *env = &x86->cpu->env;
    uint32_t eax, ebx, ecx, edx;

    if (env->cpuid_xlevel < CPUID_L2_L3_LEAF) {
        return;
    }
    cpu_x86_cpuid(env, CPUID_L1_LEAF, 0, &eax, &ebx, &ecx, &edx);
    info->line_bytes = extract32(ecx, 0, 8);
    info->l1d.bytes = extract32(ecx, 24, 8) * KiB;
    info->l1d.ways = extract32(ecx, 16, 8);
    info->l1i.bytes = extract32(edx, 24, 8) * KiB;
    info->l1i.ways = extract32(edx, 16, 8);
    cpu_x86_cpuid(env, CPUID_L2_L3_LEAF, 0, &eax, &ebx, &ecx, &edx);
    info->l2.bytes = extract32(ecx, 16, 16) * KiB;
    info->l2.ways = decode_ways(ecx);
    info->llc.bytes = extract32(edx, 18, 14) * 512 * KiB;
    info->llc.ways = decode_ways(edx);
}

static void amd_pmu_free(X86PMU *x86)
{
    AMDPMU *pmu = AMD_PMU(x86);

    vmstate_unregister(NULL, &vmstate_amd_pmu, pmu);
    g_clear_pointer(&pmu->ibs, amd_ibs_free);
    g_free(pmu);
}

static const X86PMUOps amd_pmu_ops = {
    .reset = amd_pmu_reset,
    .free = amd_pmu_free,
    .cpuid = amd_pmu_cpuid,
    .rdmsr = amd_pmu_rdmsr,
    .wrmsr = amd_pmu_wrmsr,
    .rdpmc = amd_pmu_rdpmc,
    .find_lvt = amd_ibs_find_lvt,
    .describe = describe_caches,
    .query = query_counters,
};

static bool apply_properties(AMDPMU *pmu, X86CPU *cpu, Error **errp)
{
    const X86PMUConfig *config = &cpu->pmu_config;
    const char *name = config->amd_generation;
    unsigned usual, most, least;

    while (strcmp(name, generation_names[pmu->generation])) {
        if (++pmu->generation == ARRAY_SIZE(generation_names)) {
            error_setg(errp, "amd-pmu must be off, legacy, core or v2, "
                       "not '%s'", name);
            return false;
        }
    }
    if (!IS_AMD_CPU(&cpu->env)) {
        error_setg(errp, "amd-pmu needs a CPU whose vendor is "
                   CPUID_VENDOR_AMD);
        return false;
    }

    usual = pmu->generation == AMD_PMU_LEGACY ? AMD_LEGACY_COUNTERS
                                              : AMD_CORE_COUNTERS;
    /* Only PerfMonV2 can tell the guest how many counters there are. */
    least = pmu->generation == AMD_PMU_V2 ? 1 : usual;
    most = pmu->generation == AMD_PMU_V2 ? AMD_MAX_COUNTERS : usual;
    if (config->counters &&
        (config->counters < least || config->counters > most)) {
        error_setg(errp, "pmu-counters must be %s%u with amd-pmu=%s",
                   least < most ? "from 1 to " : "", most, name);
        return false;
    }
    pmu->num_counters = config->counters ?:
                        config->max_counters ? most : usual;

    if (config->lbr == ON_OFF_AUTO_ON && pmu->generation != AMD_PMU_V2) {
        error_setg(errp, "pmu-lbr needs amd-pmu=v2");
        return false;
    }
    pmu->has_lbr = pmu->generation == AMD_PMU_V2 &&
                   config->lbr != ON_OFF_AUTO_OFF;
    return true;
}

X86PMU *amd_pmu_new(X86CPU *cpu, Error **errp)
{
    const X86PMUConfig *config = &cpu->pmu_config;
    CPUX86State *env = &cpu->env;
    g_autofree AMDPMU *pmu = g_new0(AMDPMU, 1);

    if (!apply_properties(pmu, cpu, errp) ||
        !x86_pmu_init(&pmu->x86, cpu, &amd_pmu_ops, errp)) {
        return NULL;
    }

    /*
     * TCG has filtered the features by now, and must go on hiding these from
     * CPUs with no PMU.
     */
    if (pmu->generation >= AMD_PMU_CORE) {
        env->features[FEAT_8000_0001_ECX] |= CPUID_EXT3_PERFCORE;
    }
    if (pmu->generation == AMD_PMU_V2) {
        env->cpuid_xlevel = MAX(env->cpuid_xlevel, CPUID_PERFMON_LEAF);
    }
    if (config->ibs) {
        env->features[FEAT_8000_0001_ECX] |= CPUID_EXT3_IBS;
        env->cpuid_xlevel = MAX(env->cpuid_xlevel, CPUID_IBS_LEAF);
        pmu->ibs = amd_ibs_new(cpu);
    }
    if (config->aperf) {
        env->features[FEAT_8000_0007_EDX] |= CPUID_APM_READ_ONLY_APERF;
    }

    amd_counters_init(pmu);
    vmstate_register(NULL, cpu->apic_id, &vmstate_amd_pmu, pmu);
    return &g_steal_pointer(&pmu)->x86;
}
