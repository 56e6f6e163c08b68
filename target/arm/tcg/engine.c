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

static const void *find_register(CPUState *cs, PMURegister which, size_t *size)
{
    CPUARMState *env = cpu_env(cs);

    *size = is_a64(env) ? sizeof(*env->xregs) : sizeof(*env->regs);
    return is_a64(env) ? &env->xregs[which == PMU_STACK_POINTER ? 31 : 4]
                       : (void *)&env->regs[13];
}

/* Rotate X12 by 3, 13, 51 and 61, and OR X10 with itself. */
#define REQUEST "\x8c\x0d\xcc\x93\x8c\x35\xcc\x93\x8c\xcd\xcc\x93" \
                "\x8c\xf5\xcc\x93\x4a\x01\x0a\xaa"

static const PMUTarget arm_target = {
    .level_names = { "el0", "el1", "el2", "el3" },
    .level = current_el,
    .user_levels = BIT(0),
    /* Stage 2's, and those of the physical address spaces */
    .physical_mmu_modes = -1u << (ARMMMUIdx_Stage2_S - ARM_MMU_IDX_A),
    .has_flags_in_cs_base = true,
    .describe = describe,
    .find_register = find_register,
    .request = REQUEST,
    .request_size = sizeof(REQUEST) - 1,
    .pc_register = pc_register,
    .query = query_counters,
};

void arm_engine_add_properties(ARMCPU *cpu)
{
    static const Property exact_pmu =
        DEFINE_PROP_BOOL("exact-pmu", ARMCPU, has_exact_pmu, false);
    static const Property counters =
        DEFINE_PROP_UINT32("pmu-counters", ARMCPU, exact_pmu_counters, 0);
    static const Property spe = DEFINE_PROP_BOOL("spe", ARMCPU, has_spe, false);
    static const Property dither =
        DEFINE_PROP_BOOL("pmu-dither", ARMCPU, pmu_dither, true);

    if (arm_feature(&cpu->env, ARM_FEATURE_AARCH64)) {
        qdev_property_add_static(DEVICE(cpu), &exact_pmu);
        object_property_set_description(OBJECT(cpu), exact_pmu.name,
            "Count cycles, instructions and branches from the code that runs");
        qdev_property_add_static(DEVICE(cpu), &counters);
        object_property_set_description(OBJECT(cpu), counters.name,
            "Number of event counters with exact-pmu, or 0 for the model's");
        qdev_property_add_static(DEVICE(cpu), &spe);
        object_property_set_description(OBJECT(cpu), spe.name,
            "Add the Statistical Profiling Extension");
        qdev_property_add_static(DEVICE(cpu), &dither);
        object_property_set_description(OBJECT(cpu), dither.name,
            "Vary SPE's interval a little, so that loops are sampled evenly");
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
    return (!cpu->has_exact_pmu || arm_exact_pmu_realize(cpu, errp)) &&
           (!cpu->trace_unit || arm_trace_realize(cpu, errp));
}

void arm_engine_reset(ARMCPU *cpu)
{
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

void arm_engine_take_exception(ARMCPU *cpu)
{
    switch (CPU(cpu)->exception_index) {
    case EXCP_IRQ:
    case EXCP_VIRQ:
    case EXCP_NMI:
    case EXCP_VINMI:
    case EXCP_FIQ:
    case EXCP_VFIQ:
    case EXCP_VFNMI:
        pmu_engine_add(CPU(cpu), PMU_SRC_INTERRUPT, 1);
        break;
    }
    if (cpu->trace_unit) {
        arm_trace_take_exception(cpu);
    }
}

void arm_engine_refund_last(CPUARMState *env)
{
    /* The engine's countdowns are modulo 2^32. */
    pmu_engine_add(env_cpu(env), PMU_SRC_INSN, -1);
}
