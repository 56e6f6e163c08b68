/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The hooks by which the x86 target reaches the core PMU that TCG emulates,
 * whichever vendor's it is. Each may be called for a CPU that has no such PMU.
 */

#ifndef I386_PMU_PMU_H
#define I386_PMU_PMU_H

#include "accel/pmu/engine.h"
#include "qapi/error.h"
#include "cpu.h"

/* The code that an interrupt or exception has stopped. */
typedef struct X86PMUOrigin {
    uint64_t eip;
    unsigned level;
} X86PMUOrigin;

static inline bool x86_pmu_is_requested(const X86CPU *cpu)
{
    const char *amd = cpu->pmu_config.amd_generation;

    return amd && *amd && strcmp(amd, "off");
}

/*
 * An exact overflow can fall inside an interrupt shadow, where the guest
 * expects no interrupt. So with a PMU, an NMI waits until the shadow ends.
 */
static inline bool x86_pmu_defers_nmi(const X86CPU *cpu)
{
    return cpu->emulated_pmu && (cpu->env.hflags & HF_INHIBIT_IRQ_MASK);
}

#if defined(CONFIG_TCG) && !defined(CONFIG_USER_ONLY)
bool x86_pmu_realize(X86CPU *cpu, Error **errp);
void x86_pmu_unrealize(X86CPU *cpu);

/* For a machine reset. INIT leaves the PMU alone. */
void x86_pmu_reset(X86CPU *cpu);

/* Add the PMU's features to the values that CPUID is about to return. */
void x86_pmu_cpuid(X86CPU *cpu, uint32_t leaf, uint32_t subleaf, uint32_t *eax,
                   uint32_t *ebx, uint32_t *ecx, uint32_t *edx);

/* For a register that the local APIC lacks. False if the PMU lacks it too. */
bool x86_pmu_read_apic(X86CPU *cpu, int index, uint32_t *value);
bool x86_pmu_write_apic(X86CPU *cpu, int index, uint32_t value);

/* These return false for a register that is not the PMU's, and may fault. */
bool x86_pmu_rdmsr(CPUX86State *env, uint64_t *value, uintptr_t retaddr);
bool x86_pmu_wrmsr(CPUX86State *env, uint64_t value, uintptr_t retaddr);
bool x86_pmu_rdpmc(CPUX86State *env, uintptr_t retaddr);

/* Around the delivery of an interrupt or exception, which may itself fault. */
X86PMUOrigin x86_pmu_delivery_begin(X86CPU *cpu);
void x86_pmu_delivery_end(X86CPU *cpu, X86PMUOrigin origin,
                          bool is_int, bool is_hw);

/* The CPU has served CPU_INTERRUPT_POLL, and so taken no other interrupt. */
void x86_pmu_apic_polled(X86CPU *cpu);
#else
static inline bool x86_pmu_realize(X86CPU *cpu, Error **errp)
{
    if (x86_pmu_is_requested(cpu)) {
        error_setg(errp, "amd-pmu needs system emulation with TCG");
        return false;
    }
    return true;
}

static inline void x86_pmu_unrealize(X86CPU *cpu)
{
}

static inline void x86_pmu_reset(X86CPU *cpu)
{
}

static inline void x86_pmu_cpuid(X86CPU *cpu, uint32_t leaf, uint32_t subleaf,
                                 uint32_t *eax, uint32_t *ebx, uint32_t *ecx,
                                 uint32_t *edx)
{
}

static inline bool x86_pmu_read_apic(X86CPU *cpu, int index, uint32_t *value)
{
    return false;
}

static inline bool x86_pmu_write_apic(X86CPU *cpu, int index, uint32_t value)
{
    return false;
}

static inline bool x86_pmu_rdpmc(CPUX86State *env, uintptr_t retaddr)
{
    return false;
}

static inline X86PMUOrigin x86_pmu_delivery_begin(X86CPU *cpu)
{
    return (X86PMUOrigin) { };
}

static inline void x86_pmu_delivery_end(X86CPU *cpu, X86PMUOrigin origin,
                                        bool is_int, bool is_hw)
{
}
#endif

#endif
