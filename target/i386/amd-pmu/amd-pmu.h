/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * AMD's core PMU under TCG, as the rest of the x86 target sees it.
 * Every function may be called for a CPU that has none.
 */

#ifndef I386_AMD_PMU_H
#define I386_AMD_PMU_H

#include "accel/pmu/engine.h"
#include "qapi/error.h"
#include "cpu.h"

/* Where an interrupt or exception came from. */
typedef struct AMDPMUOrigin {
    uint64_t eip;
    unsigned level;
} AMDPMUOrigin;

/* An NMI waits out an interrupt shadow, where exact overflows would land. */
static inline bool amd_pmu_defers_nmi(const X86CPU *cpu)
{
    return cpu->amd_pmu && (cpu->env.hflags & HF_INHIBIT_IRQ_MASK);
}

#if defined(CONFIG_TCG) && !defined(CONFIG_USER_ONLY)
bool amd_pmu_realize(X86CPU *cpu, Error **errp);
void amd_pmu_unrealize(X86CPU *cpu);

/* For a machine reset. INIT leaves the PMU alone. */
void amd_pmu_reset(X86CPU *cpu);

/* Fill in leaf 0x80000022. Give EAX of leaf 0x8000001b, and ECX of leaf 6. */
void amd_pmu_cpuid(X86CPU *cpu, uint32_t *eax, uint32_t *ebx);
uint32_t amd_pmu_ibs_capabilities(X86CPU *cpu);
uint32_t amd_pmu_power_capabilities(X86CPU *cpu);

/* For a register that the local APIC lacks. False if it isn't IBS's either. */
bool amd_pmu_read_apic(X86CPU *cpu, int index, uint32_t *value);
bool amd_pmu_write_apic(X86CPU *cpu, int index, uint32_t value);

/* These return false for a register that is not the PMU's, and may fault. */
bool amd_pmu_rdmsr(CPUX86State *env, uint64_t *value, uintptr_t retaddr);
bool amd_pmu_wrmsr(CPUX86State *env, uint64_t value, uintptr_t retaddr);
bool amd_pmu_rdpmc(CPUX86State *env, uintptr_t retaddr);

/* Around the delivery of an interrupt or exception, which may itself fault. */
AMDPMUOrigin amd_pmu_delivery_begin(X86CPU *cpu);
void amd_pmu_delivery_end(X86CPU *cpu, AMDPMUOrigin origin,
                          bool is_int, bool is_hw);

/* The CPU has looked at its APIC in place of taking an interrupt. */
void amd_pmu_apic_polled(X86CPU *cpu);
#else
static inline bool amd_pmu_realize(X86CPU *cpu, Error **errp)
{
    const char *generation = cpu->amd_pmu_config.generation;

    if (generation && *generation && strcmp(generation, "off")) {
        error_setg(errp, "amd-pmu needs system emulation with TCG");
        return false;
    }
    return true;
}

static inline void amd_pmu_unrealize(X86CPU *cpu)
{
}

static inline void amd_pmu_reset(X86CPU *cpu)
{
}

static inline void amd_pmu_cpuid(X86CPU *cpu, uint32_t *eax, uint32_t *ebx)
{
}

static inline uint32_t amd_pmu_ibs_capabilities(X86CPU *cpu)
{
    return 0;
}

static inline uint32_t amd_pmu_power_capabilities(X86CPU *cpu)
{
    return 0;
}

static inline bool amd_pmu_read_apic(X86CPU *cpu, int index, uint32_t *value)
{
    return false;
}

static inline bool amd_pmu_write_apic(X86CPU *cpu, int index, uint32_t value)
{
    return false;
}

static inline bool amd_pmu_rdpmc(CPUX86State *env, uintptr_t retaddr)
{
    return false;
}

static inline AMDPMUOrigin amd_pmu_delivery_begin(X86CPU *cpu)
{
    return (AMDPMUOrigin) { };
}

static inline void amd_pmu_delivery_end(X86CPU *cpu, AMDPMUOrigin origin,
                                        bool is_int, bool is_hw)
{
}

static inline void amd_pmu_apic_polled(X86CPU *cpu)
{
}
#endif

#endif
