/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An x86 CPU, as the counting engine sees it.
 */

#include "qemu/osdep.h"
#include "qemu/units.h"
#include "vendor.h"

/* Each vendor has its own CPUID leaves for the caches. */
static void describe(CPUState *cs, struct qemu_pmu_cpu *info)
{
    X86PMU *pmu = X86_CPU(cs)->emulated_pmu;

    info->page_bytes = 4 * KiB;
    pmu->ops->describe(pmu, info);
}

static void query(CPUState *cs, PmuInfo *info)
{
    X86PMU *pmu = X86_CPU(cs)->emulated_pmu;

    pmu->ops->query(pmu, info);
}

static const void *pc_register(CPUState *cs, size_t *size)
{
    *size = sizeof(target_ulong);
    return &cpu_env(cs)->eip;
}

static void *find_register(CPUState *cs, PMURegister which, size_t *size)
{
    static const uint8_t numbers[] = {
        [PMU_STACK_POINTER] = R_ESP,
        [PMU_FIRST_ARGUMENT] = R_EDI,
        [PMU_SECOND_ARGUMENT] = R_ESI,
        [PMU_THIRD_ARGUMENT] = R_EDX,
        [PMU_RESULT] = R_EAX,
        [PMU_SYSTEM_CALL] = R_EAX,
        [PMU_REQUEST_POINTER] = R_EAX,
        [PMU_REQUEST_ANSWER] = R_EDX,
    };

    *size = sizeof(target_ulong);
    return &cpu_env(cs)->regs[numbers[which]];
}

/* Rotate RDI by 3, 13, 61 and 51, and exchange RBX with itself. */
#define REQUEST "\x48\xc1\xc7\x03\x48\xc1\xc7\x0d\x48\xc1\xc7\x3d" \
                "\x48\xc1\xc7\x33\x48\x87\xdb"

static const PMUTarget x86_pmu_target = {
    .level_names = {
        [0] = "kernel",
        [X86_LEVEL_USER] = "user",
        [X86_LEVEL_GUEST] = "guest-kernel",
        [X86_LEVEL_GUEST | X86_LEVEL_USER] = "guest-user",
    },
    .level = x86_pmu_level,
    .user_levels = BIT(X86_LEVEL_USER) | BIT(X86_LEVEL_GUEST | X86_LEVEL_USER),
    .usual_user_level = X86_LEVEL_USER,
    .physical_mmu_modes = BIT(MMU_PHYS_IDX) | BIT(MMU_NESTED_IDX),
    .describe = describe,
    .find_register = find_register,
    .request = REQUEST,
    .request_size = sizeof(REQUEST) - 1,
    .pc_register = pc_register,
    .query = query,
};

bool x86_pmu_init(X86PMU *pmu, X86CPU *cpu, const X86PMUOps *ops, Error **errp)
{
    *pmu = (X86PMU) { .cpu = cpu, .ops = ops };
    return pmu_engine_realize(CPU(cpu), &x86_pmu_target, errp);
}
