/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * AMD's core PMU as a part of the CPU: set-up, CPUID, reset and migration.
 */

#include "qemu/osdep.h"
#include "migration/vmstate.h"
#include "qemu/units.h"
#include "internal.h"

#define CPUID_POWER_LEAF    0x00000006
#define CPUID_L1_LEAF       0x80000005
#define CPUID_L2_L3_LEAF    0x80000006
#define CPUID_IBS_LEAF      0x8000001b
#define CPUID_PERFMON_LEAF  0x80000022

#define CPUID_POWER_APERF           BIT(0)
#define CPUID_APM_READ_ONLY_APERF   BIT(10)

/* Zen 4's */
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

void amd_pmu_cpuid(X86CPU *cpu, uint32_t *eax, uint32_t *ebx)
{
    const AMDPMU *pmu = cpu->amd_pmu;

    if (!pmu || pmu->generation != AMD_PMU_V2) {
        return;
    }
    *eax = R_PERFMON_EAX_V2_MASK;
    *ebx = FIELD_DP32(0, PERFMON_EBX, COUNTERS, pmu->num_counters);
    if (pmu->has_lbr) {
        *eax |= R_PERFMON_EAX_LBR_MASK | R_PERFMON_EAX_LBR_FREEZE_MASK;
        *ebx = FIELD_DP32(*ebx, PERFMON_EBX, LBR_DEPTH, AMD_LBR_DEPTH);
    }
    if (cpu->amd_pmu_config.false_cpuid != UINT32_MAX) {
        *ebx = cpu->amd_pmu_config.false_cpuid;
    }
}

uint32_t amd_pmu_ibs_capabilities(X86CPU *cpu)
{
    return cpu->amd_pmu && cpu->amd_pmu->ibs ? IBS_CAPABILITIES : 0;
}

uint32_t amd_pmu_power_capabilities(X86CPU *cpu)
{
    return cpu->amd_pmu && cpu->amd_pmu_config.aperf ? CPUID_POWER_APERF : 0;
}

AMDPMUOrigin amd_pmu_delivery_begin(X86CPU *cpu)
{
    if (cpu->amd_pmu) {
        /* An overflow before a trap freezes the branch records before it. */
        pmu_engine_sync(CPU(cpu));
    }
    return (AMDPMUOrigin) { cpu->env.eip, amd_pmu_level(CPU(cpu)) };
}

void amd_pmu_delivery_end(X86CPU *cpu, AMDPMUOrigin origin,
                          bool is_int, bool is_hw)
{
    CPUState *cs = CPU(cpu);

    if (!cpu->amd_pmu) {
        return;
    }
    if (is_int) {
        /* INT was refunded, as it retires only once it is through the gate. */
        pmu_engine_add_at(cs, origin.level, PMU_SRC_INSN, 1);
        pmu_engine_add_at(cs, origin.level, PMU_SRC_FAR, 1);
    } else if (is_hw) {
        pmu_engine_add_at(cs, origin.level, PMU_SRC_INTERRUPT, 1);
    }
    amd_lbr_far_branch(cpu->amd_pmu, origin.eip);
}

/* Another thread's poke goes first, and code would run before the NMI. */
void amd_pmu_apic_polled(X86CPU *cpu)
{
    if (cpu->amd_pmu && (CPU(cpu)->interrupt_request & CPU_INTERRUPT_NMI)) {
        cpu_interrupt(CPU(cpu), CPU_INTERRUPT_NMI);
    }
}

void amd_pmu_reset(X86CPU *cpu)
{
    if (cpu->amd_pmu) {
        amd_lbr_reset(cpu->amd_pmu);
        amd_counters_reset(cpu->amd_pmu);
        amd_aperf_reset(cpu->amd_pmu);
        if (cpu->amd_pmu->ibs) {
            amd_ibs_reset(cpu->amd_pmu->ibs);
        }
    }
}

static int amd_pmu_post_load(void *opaque, int version_id)
{
    AMDPMU *pmu = opaque;

    pmu->lbr.newest %= AMD_LBR_DEPTH;
    amd_counters_update(pmu);
    amd_lbr_update(pmu);
    return 0;
}

static const VMStateDescription vmstate_amd_counter = {
    .name = "amd-pmu/counter",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(control, AMDCounter),
        VMSTATE_PMU_COUNTER(included, AMDCounter),
        VMSTATE_PMU_COUNTER(excluded, AMDCounter),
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
        VMSTATE_UINT8(lbr.newest, AMDPMU),
        VMSTATE_UINT64_ARRAY(lbr.from, AMDPMU, AMD_LBR_DEPTH),
        VMSTATE_UINT64_ARRAY(lbr.to, AMDPMU, AMD_LBR_DEPTH),
        VMSTATE_END_OF_LIST()
    },
    .subsections = (const VMStateDescription * const []) {
        &vmstate_more_counters,
        &vmstate_amd_aperf,
        NULL
    },
};

static void query_counters(CPUState *cs, PmuInfo *info)
{
    const AMDPMU *pmu = X86_CPU(cs)->amd_pmu;

    for (int n = 0; n < pmu->num_counters; n++) {
        const AMDCounter *counter = &pmu->counter[n];
        g_autofree char *name = g_strdup_printf("PERF_CTR%d", n);

        pmu_info_add_counter(info, name, counter->control,
                             amd_counter_read(counter),
                             pmu_counter_running(&counter->included));
    }
    if (pmu->ibs) {
        amd_ibs_query(pmu->ibs, info);
    }
}

/* CPUID's code for the ways of the L2 and L3. */
static uint32_t decode_ways(uint32_t reg)
{
    static const uint8_t ways[16] = {
        0, 1, 2, 3, 4, 6, 8, 0, 16, 0, 32, 48, 64, 96, 128
    };

    return ways[extract32(reg, 12, 4)];
}

static void describe(CPUState *cs, struct qemu_pmu_cpu *info)
{
    uint32_t eax, ebx, ecx, edx;

    info->page_bytes = 4 * KiB;
    if (cpu_env(cs)->cpuid_xlevel < CPUID_L2_L3_LEAF) {
        return;
    }
    cpu_x86_cpuid(cpu_env(cs), CPUID_L1_LEAF, 0, &eax, &ebx, &ecx, &edx);
    info->line_bytes = extract32(ecx, 0, 8);
    info->l1d.bytes = extract32(ecx, 24, 8) * KiB;
    info->l1d.ways = extract32(ecx, 16, 8);
    info->l1i.bytes = extract32(edx, 24, 8) * KiB;
    info->l1i.ways = extract32(edx, 16, 8);
    cpu_x86_cpuid(cpu_env(cs), CPUID_L2_L3_LEAF, 0, &eax, &ebx, &ecx, &edx);
    info->l2.bytes = extract32(ecx, 16, 16) * KiB;
    info->l2.ways = decode_ways(ecx);
    info->llc.bytes = extract32(edx, 18, 14) * 512 * KiB;
    info->llc.ways = decode_ways(edx);
}

static const void *pc_register(CPUState *cs, size_t *size)
{
    *size = sizeof(target_ulong);
    return &cpu_env(cs)->eip;
}

static const void *find_register(CPUState *cs, PMURegister which, size_t *size)
{
    *size = sizeof(target_ulong);
    return &cpu_env(cs)->regs[which == PMU_STACK_POINTER ? R_ESP : R_EAX];
}

/* Rotate RDI by 3, 13, 61 and 51, and exchange RBX with itself. */
#define REQUEST "\x48\xc1\xc7\x03\x48\xc1\xc7\x0d\x48\xc1\xc7\x3d" \
                "\x48\xc1\xc7\x33\x48\x87\xdb"

static const PMUTarget amd_pmu_target = {
    .level_names = {
        [0] = "kernel",
        [AMD_LEVEL_USER] = "user",
        [AMD_LEVEL_GUEST] = "guest-kernel",
        [AMD_LEVEL_GUEST | AMD_LEVEL_USER] = "guest-user",
    },
    .level = amd_pmu_level,
    .user_levels = BIT(AMD_LEVEL_USER) | BIT(AMD_LEVEL_GUEST | AMD_LEVEL_USER),
    .physical_mmu_modes = BIT(MMU_PHYS_IDX) | BIT(MMU_NESTED_IDX),
    .describe = describe,
    .find_register = find_register,
    .request = REQUEST,
    .request_size = sizeof(REQUEST) - 1,
    .pc_register = pc_register,
    .query = query_counters,
};

static bool configure(AMDPMU *pmu, const AMDPMUConfig *config, Error **errp)
{
    unsigned usual, most, least;

    while (strcmp(config->generation, generation_names[pmu->generation])) {
        if (++pmu->generation == ARRAY_SIZE(generation_names)) {
            error_setg(errp, "amd-pmu must be off, legacy, core or v2, "
                       "not '%s'", config->generation);
            return false;
        }
    }
    if (!IS_AMD_CPU(&pmu->cpu->env)) {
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
                   least < most ? "from 1 to " : "", most, config->generation);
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

bool amd_pmu_realize(X86CPU *cpu, Error **errp)
{
    const AMDPMUConfig *config = &cpu->amd_pmu_config;
    CPUX86State *env = &cpu->env;
    g_autofree AMDPMU *pmu = NULL;

    /* QMP gives a string property that was never set as "". */
    if (!config->generation || !*config->generation ||
        !strcmp(config->generation, "off")) {
        return true;
    }

    pmu = g_new0(AMDPMU, 1);
    pmu->cpu = cpu;
    if (!configure(pmu, config, errp) ||
        !pmu_engine_realize(CPU(cpu), &amd_pmu_target, errp)) {
        return false;
    }

    /* After TCG's filter, which must go on hiding these from other CPUs. */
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
        env->cpuid_level = MAX(env->cpuid_level, CPUID_POWER_LEAF);
    }

    amd_counters_init(pmu);
    vmstate_register(NULL, cpu->apic_id, &vmstate_amd_pmu, pmu);
    cpu->amd_pmu = g_steal_pointer(&pmu);
    amd_pmu_reset(cpu);
    return true;
}

void amd_pmu_unrealize(X86CPU *cpu)
{
    if (cpu->amd_pmu) {
        amd_pmu_reset(cpu);
        amd_aperf_stop(cpu->amd_pmu);
        vmstate_unregister(NULL, &vmstate_amd_pmu, cpu->amd_pmu);
        g_clear_pointer(&cpu->amd_pmu->ibs, amd_ibs_free);
        g_clear_pointer(&cpu->amd_pmu, g_free);
    }
}
