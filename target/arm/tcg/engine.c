/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An Arm CPU's counting engine, whose levels are the exception levels. */

#include "qemu/osdep.h"
#include "hw/qdev-properties.h"
#include "engine-clients.h"
#include "cpu-features.h"
#include "internals.h"

static unsigned current_el(CPUState *cs)
{
    return arm_current_el(cpu_env(cs));
}

uint64_t arm_timestamp(CPUARMState *env, bool is_virtual)
{
    return gt_get_countervalue(env) -
           (is_virtual ? gt_direct_access_timer_offset(env, GTIMER_VIRT) : 0);
}

static void query_counters(CPUState *cs, PmuInfo *info)
{
    if (ARM_CPU(cs)->exact_pmu) {
        arm_exact_pmu_query(ARM_CPU(cs), info);
    }
    if (ARM_CPU(cs)->spe) {
        arm_spe_query(ARM_CPU(cs), info);
    }
}

static struct qemu_pmu_cache decode_cache(ARMCPU *cpu, uint64_t ccsidr)
{
    bool wide = cpu_isar_feature(aa64_ccidx, cpu);
    uint32_t ways = 1 + (wide ? FIELD_EX64(ccsidr, CCSIDR_EL1,
                                           CCIDX_ASSOCIATIVITY)
                              : FIELD_EX64(ccsidr, CCSIDR_EL1, ASSOCIATIVITY));
    uint32_t sets = 1 + (wide ? FIELD_EX64(ccsidr, CCSIDR_EL1, CCIDX_NUMSETS)
                              : FIELD_EX64(ccsidr, CCSIDR_EL1, NUMSETS));
    uint32_t line = 16 << FIELD_EX64(ccsidr, CCSIDR_EL1, LINESIZE);

    return (struct qemu_pmu_cache) { ccsidr ? ways * sets * line : 0, ways };
}

static void describe(CPUState *cs, struct qemu_pmu_cpu *info)
{
    ARMCPU *cpu = ARM_CPU(cs);

    /* Indexed by CSSELR: twice the level from 0, plus 1 for instructions. */
    info->l1d = decode_cache(cpu, cpu->ccsidr[0]);
    info->l1i = decode_cache(cpu, cpu->ccsidr[1]);
    info->l2 = decode_cache(cpu, cpu->ccsidr[2]);
    info->llc = decode_cache(cpu, cpu->ccsidr[4]);
    info->line_bytes = 4 << FIELD_EX64(cpu->ctr, CTR_EL0, DMINLINE);
    info->page_bytes = 4 * KiB;
}

static const void *pc_register(CPUState *cs, size_t *size)
{
    CPUARMState *env = cpu_env(cs);

    *size = is_a64(env) ? sizeof(env->pc) : sizeof(env->regs[15]);
    return is_a64(env) ? (void *)&env->pc : &env->regs[15];
}

static void *find_register(CPUState *cs, PMURegister which, size_t *size)
{
    static const uint8_t numbers[] = {
        [PMU_STACK_POINTER] = 31,
        [PMU_FIRST_ARGUMENT] = 0,
        [PMU_SECOND_ARGUMENT] = 1,
        [PMU_THIRD_ARGUMENT] = 2,
        [PMU_RESULT] = 0,
        [PMU_SYSTEM_CALL] = 8,
        [PMU_REQUEST_POINTER] = 4,
        [PMU_REQUEST_ANSWER] = 3,
    };
    CPUARMState *env = cpu_env(cs);

    if (is_a64(env)) {
        *size = sizeof(*env->xregs);
        return &env->xregs[numbers[which]];
    }
    /* Of a 32-bit program, the journal's reader uses only the stack pointer. */
    *size = sizeof(*env->regs);
    return &env->regs[13];
}

/*
 * Valgrind's client request, which marks a measured region: rotate X12 by 3,
 * 13, 51 and 61, and OR X10 with itself.
 */
#define REQUEST "\x8c\x0d\xcc\x93\x8c\x35\xcc\x93\x8c\xcd\xcc\x93" \
                "\x8c\xf5\xcc\x93\x4a\x01\x0a\xaa"

static const PMUTarget arm_target = {
    .level_names = { "el0", "el1", "el2", "el3" },
    .level = current_el,
    .user_levels = BIT(0),
    /* The MMU indexes of stage 2 and of the physical address spaces */
    .physical_mmu_modes = -1u << (ARMMMUIdx_Stage2_S - ARM_MMU_IDX_A),
    .has_flags_in_cs_base = true,
    .times_branches = true,
    .describe = describe,
    .find_register = find_register,
    .request = REQUEST,
    .request_size = sizeof(REQUEST) - 1,
    .pc_register = pc_register,
    .query = query_counters,
};

void arm_engine_add_properties(ARMCPU *cpu)
{
    static const struct {
        Property property;
        const char *description;
    } all[] = {
        { DEFINE_PROP_BOOL("exact-pmu", ARMCPU, has_exact_pmu, false),
          "Count cycles, instructions and branches from the code that runs" },
        { DEFINE_PROP_UINT32("pmu-counters", ARMCPU, exact_pmu_counters, 0),
          "Number of event counters with exact-pmu, or 0 for the model's" },
        { DEFINE_PROP_BOOL("brbe", ARMCPU, has_brbe, false),
          "With exact-pmu, add the Branch Record Buffer Extension" },
        { DEFINE_PROP_BOOL("spe", ARMCPU, has_spe, false),
          "Add the Statistical Profiling Extension" },
        { DEFINE_PROP_BOOL("spe-v1p4", ARMCPU, spe_is_v1p4, false),
          "With spe, record calls, returns and more of the caches' events" },
        { DEFINE_PROP_BOOL("pmu-dither", ARMCPU, pmu_dither, true),
          "Vary SPE's interval a little, so that loops are sampled evenly" },
    };

    if (!arm_feature(&cpu->env, ARM_FEATURE_AARCH64)) {
        return;
    }
    for (int i = 0; i < ARRAY_SIZE(all); i++) {
        qdev_property_add_static(DEVICE(cpu), &all[i].property);
        object_property_set_description(OBJECT(cpu), all[i].property.name,
                                        all[i].description);
    }
}

bool arm_engine_realize(ARMCPU *cpu, Error **errp)
{
    if (!cpu->has_exact_pmu && !cpu->has_spe && !cpu->trace_unit) {
        return true;
    }
    if (!pmu_engine_realize(CPU(cpu), &arm_target, errp)) {
        return false;
    }
    if (cpu->has_spe) {
        arm_spe_realize(cpu);
    }
    if (cpu->has_brbe && cpu->has_exact_pmu) {
        arm_brbe_realize(cpu);
    }
    return (!cpu->has_exact_pmu || arm_exact_pmu_realize(cpu, errp)) &&
           (!cpu->trace_unit || arm_trace_realize(cpu, errp));
}

void arm_engine_reset(ARMCPU *cpu)
{
    if (cpu->brbe) {
        arm_brbe_reset(cpu);
    }
    if (cpu->exact_pmu) {
        arm_exact_pmu_reset(cpu);
    }
    if (cpu->spe) {
        arm_spe_reset(cpu);
    }
    if (cpu->trace_unit) {
        arm_trace_reset(cpu);
    }
}

static ETM4Exception exception_type(ARMCPU *cpu)
{
    unsigned class = syn_get_ec(cpu->env.exception.syndrome);

    switch (CPU(cpu)->exception_index) {
    case EXCP_SWI:
    case EXCP_HVC:
    case EXCP_SMC:
        return ETM4_EXCEPTION_CALL;
    case EXCP_IRQ:
    case EXCP_VIRQ:
    case EXCP_NMI:
    case EXCP_VINMI:
        return ETM4_EXCEPTION_IRQ;
    case EXCP_FIQ:
    case EXCP_VFIQ:
    case EXCP_VFNMI:
        return ETM4_EXCEPTION_FIQ;
    case EXCP_VSERR:
        return ETM4_EXCEPTION_SERROR;
    }

    switch (class) {
    case EC_BREAKPOINT:
    case EC_BREAKPOINT_SAME_EL:
    case EC_SOFTWARESTEP:
    case EC_SOFTWARESTEP_SAME_EL:
    case EC_AA64_BKPT:
        return ETM4_EXCEPTION_INSN_DEBUG;
    case EC_WATCHPOINT:
    case EC_WATCHPOINT_SAME_EL:
        return ETM4_EXCEPTION_DATA_DEBUG;
    case EC_PCALIGNMENT:
        return ETM4_EXCEPTION_ALIGNMENT;
    case EC_INSNABORT:
    case EC_INSNABORT_SAME_EL:
        return ETM4_EXCEPTION_INSN_FAULT;
    case EC_DATAABORT:
    case EC_DATAABORT_SAME_EL:
    case EC_GPC:
        return ETM4_EXCEPTION_DATA_FAULT;
    default:
        return ETM4_EXCEPTION_TRAP;
    }
}

static PMUTrap trap_of(ETM4Exception type)
{
    switch (type) {
    case ETM4_EXCEPTION_CALL:
        return PMU_TRAP_SYSTEM_CALL;
    case ETM4_EXCEPTION_INSN_FAULT:
    case ETM4_EXCEPTION_DATA_FAULT:
        return PMU_TRAP_PAGE_FAULT;
    case ETM4_EXCEPTION_IRQ:
    case ETM4_EXCEPTION_FIQ:
        return PMU_TRAP_INTERRUPT;
    default:
        return PMU_TRAP_OTHER;
    }
}

void arm_engine_take_exception(ARMCPU *cpu)
{
    ETM4Exception type = exception_type(cpu);

    if (trap_of(type) == PMU_TRAP_INTERRUPT) {
        pmu_engine_add(CPU(cpu), PMU_SRC_INTERRUPT, 1);
    }
    if (cpu->brbe) {
        arm_brbe_take_exception(cpu, type);
    }
    if (cpu->trace_unit) {
        arm_trace_take_exception(cpu, type);
    }
    pmu_engine_trap(CPU(cpu), trap_of(type));
}

void arm_engine_refund_last(CPUARMState *env)
{
    /* Adding -1 works, since the engine's countdowns are modulo 2^32. */
    pmu_engine_add(env_cpu(env), PMU_SRC_INSN, -1);
}
