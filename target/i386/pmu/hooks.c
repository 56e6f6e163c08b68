/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The hooks of pmu.h. They do what is the same for every vendor, and pass the
 * rest to the vendor's operations.
 */

#include "qemu/osdep.h"
#include "vendor.h"
#include "exec/helper-proto.h"

#define CPUID_POWER_LEAF    6
#define CPUID_POWER_APERF   BIT(0)

/* The vector, the message type and the mask bit */
#define LVT_WRITABLE        0x107ff

bool x86_pmu_realize(X86CPU *cpu, Error **errp)
{
    if (!x86_pmu_is_requested(cpu)) {
        return true;
    }
    cpu->emulated_pmu = amd_pmu_new(cpu, errp);
    if (!cpu->emulated_pmu) {
        return false;
    }
    if (cpu->pmu_config.aperf) {
        cpu->env.cpuid_level = MAX(cpu->env.cpuid_level, CPUID_POWER_LEAF);
    }
    x86_pmu_reset(cpu);
    return true;
}

void x86_pmu_unrealize(X86CPU *cpu)
{
    X86PMU *pmu = cpu->emulated_pmu;

    if (pmu) {
        x86_pmu_reset(cpu);
        x86_aperf_enable(pmu, false);
        cpu->emulated_pmu = NULL;
        pmu->ops->free(pmu);
    }
}

void x86_pmu_reset(X86CPU *cpu)
{
    X86PMU *pmu = cpu->emulated_pmu;

    if (pmu) {
        pmu->ops->reset(pmu);
        x86_aperf_reset(pmu);
    }
}

void x86_pmu_cpuid(X86CPU *cpu, uint32_t leaf, uint32_t subleaf, uint32_t *eax,
                   uint32_t *ebx, uint32_t *ecx, uint32_t *edx)
{
    X86PMU *pmu = cpu->emulated_pmu;

    if (!pmu) {
        return;
    }
    if (leaf == CPUID_POWER_LEAF && cpu->pmu_config.aperf) {
        *ecx |= CPUID_POWER_APERF;
    }
    pmu->ops->cpuid(pmu, leaf, subleaf, eax, ebx, ecx, edx);
}

static uint32_t *find_lvt(X86PMU *pmu, int index)
{
    return pmu ? pmu->ops->find_lvt(pmu, index) : NULL;
}

bool x86_pmu_read_apic(X86CPU *cpu, int index, uint32_t *value)
{
    const uint32_t *lvt = find_lvt(cpu->emulated_pmu, index);

    if (lvt) {
        *value = *lvt;
    }
    return lvt;
}

bool x86_pmu_write_apic(X86CPU *cpu, int index, uint32_t value)
{
    uint32_t *lvt = find_lvt(cpu->emulated_pmu, index);

    if (lvt) {
        *lvt = value & LVT_WRITABLE;
    }
    return lvt;
}

bool x86_pmu_rdmsr(CPUX86State *env, uint64_t *value, uintptr_t retaddr)
{
    X86PMU *pmu = env_archcpu(env)->emulated_pmu;

    return pmu && pmu->ops->rdmsr(pmu, env->regs[R_ECX], value, retaddr);
}

bool x86_pmu_wrmsr(CPUX86State *env, uint64_t value, uintptr_t retaddr)
{
    X86PMU *pmu = env_archcpu(env)->emulated_pmu;

    return pmu && pmu->ops->wrmsr(pmu, env->regs[R_ECX], value, retaddr);
}

bool x86_pmu_rdpmc(CPUX86State *env, uintptr_t retaddr)
{
    X86PMU *pmu = env_archcpu(env)->emulated_pmu;
    uint64_t value;

    if (!pmu) {
        return false;
    }
    value = pmu->ops->rdpmc(pmu, env->regs[R_ECX], retaddr);
    env->regs[R_EAX] = (uint32_t)value;
    env->regs[R_EDX] = value >> 32;
    return true;
}

void helper_pmu_far_branch(CPUX86State *env, target_ulong from)
{
    x86_lbr_far_branch(env_archcpu(env)->emulated_pmu, from);
}

X86PMUOrigin x86_pmu_delivery_begin(X86CPU *cpu)
{
    if (cpu->emulated_pmu) {
        /*
         * Take a pending overflow first, so that it freezes the branch records
         * before this delivery is added.
         */
        pmu_engine_sync(CPU(cpu));
    }
    return (X86PMUOrigin) { cpu->env.eip, x86_pmu_level(CPU(cpu)) };
}

static PMUTrap trap_of(const CPUState *cs, bool is_int, bool is_hw)
{
    if (is_hw) {
        return PMU_TRAP_INTERRUPT;
    }
    return !is_int && cs->exception_index == EXCP0E_PAGE ? PMU_TRAP_PAGE_FAULT
                                                         : PMU_TRAP_OTHER;
}

void x86_pmu_delivery_end(X86CPU *cpu, X86PMUOrigin origin,
                          bool is_int, bool is_hw)
{
    CPUState *cs = CPU(cpu);

    if (!cpu->emulated_pmu) {
        return;
    }
    if (is_int) {
        /* INT was refunded, as it retires only once it is through the gate. */
        pmu_engine_add_at(cs, origin.level, PMU_SRC_INSN, 1);
        pmu_engine_add_at(cs, origin.level, PMU_SRC_FAR, 1);
    } else if (is_hw) {
        pmu_engine_add_at(cs, origin.level, PMU_SRC_INTERRUPT, 1);
    }
    x86_lbr_far_branch(cpu->emulated_pmu, origin.eip);
    pmu_engine_trap(cs, trap_of(cs, is_int, is_hw));
}

/*
 * A poll that another thread requested is served before a pending NMI, and
 * guest code would then run ahead of the NMI. Raise it again to prevent that.
 */
void x86_pmu_apic_polled(X86CPU *cpu)
{
    if (cpu->emulated_pmu &&
        (CPU(cpu)->interrupt_request & CPU_INTERRUPT_NMI)) {
        cpu_interrupt(CPU(cpu), CPU_INTERRUPT_NMI);
    }
}
