/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * AMD's core PMU: 48-bit counters, each with a register that selects its event,
 * which interrupt through the local APIC. PerfMonV2 adds a global control and
 * status. See "Performance Monitoring Counters" in the AMD64 Architecture
 * Programmer's Manual, volume 2 (publication 24593).
 *
 * Where Linux's driver leaves a question open, this does what KVM's model
 * does: reserved bits and read-only registers ignore writes, only an absent
 * counter faults, and an overflow sets its status bit with or without an
 * interrupt.
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "accel/pmu/interrupt.h"
#include "hw/i386/apic.h"
#include "internal.h"
#include "tcg/helper-tcg.h"
#include "../trace.h"

#define MSR_LEGACY_CTL0         0xc0010000
#define MSR_LEGACY_CTR0         0xc0010004
/* Pairs of a control and a counter, with room for 16. */
#define MSR_CORE_FIRST          0xc0010200
#define MSR_CORE_LAST           0xc001021f
#define MSR_GLOBAL_STATUS       0xc0000300
#define MSR_GLOBAL_CTL          0xc0000301
#define MSR_GLOBAL_STATUS_CLR   0xc0000302
#define MSR_GLOBAL_STATUS_SET   0xc0000303

#define PERF_CTL_WRITABLE \
    (R_PERF_CTL_EVENT_LOW_MASK | R_PERF_CTL_UNIT_MASK_MASK | \
     R_PERF_CTL_USER_MASK | R_PERF_CTL_OS_MASK | R_PERF_CTL_EDGE_MASK | \
     R_PERF_CTL_INT_MASK | R_PERF_CTL_EN_MASK | R_PERF_CTL_INV_MASK | \
     R_PERF_CTL_CNT_MASK_MASK | R_PERF_CTL_EVENT_HIGH_MASK | \
     R_PERF_CTL_GUEST_ONLY_MASK | R_PERF_CTL_HOST_ONLY_MASK)

#define COUNTER_RANGE BIT_ULL(48)

static int cpu_index(const AMDPMU *pmu)
{
    return CPU(pmu->cpu)->cpu_index;
}

static uint64_t all_counters(const AMDPMU *pmu)
{
    return MAKE_64BIT_MASK(0, pmu->num_counters);
}

static uint64_t counter_bit(const AMDCounter *counter)
{
    return BIT_ULL(counter - counter->pmu->counter);
}

/* This reaches COUNTER_RANGE just as the counter overflows. */
static uint64_t unwrapped_value(const AMDCounter *counter)
{
    return pmu_counter_read(&counter->included) -
           pmu_counter_read(&counter->excluded);
}

uint64_t amd_counter_read(const AMDCounter *counter)
{
    return unwrapped_value(counter) % COUNTER_RANGE;
}

static void write_counter(AMDCounter *counter, uint64_t value)
{
    value %= COUNTER_RANGE;
    pmu_counter_write(&counter->excluded, 0);
    pmu_counter_write(&counter->included, value);
    pmu_counter_set_alarm(&counter->included, COUNTER_RANGE - value);
}

static void update_counter(AMDCounter *counter)
{
    const AMDPMU *pmu = counter->pmu;
    AMDSelection *selection = &counter->selection;
    unsigned levels;

    if (counter->decoded_control != counter->control) {
        counter->decoded_control = counter->control;
        *selection = amd_pmu_decode_control(&pmu->cpu->env, counter->control);
    }
    levels = pmu->global_control & counter_bit(counter) ? selection->levels : 0;
    pmu_counter_select_sum(&counter->included, selection->included,
                           selection->terms, levels);
    pmu_counter_select(&counter->excluded, selection->excluded, levels);
}

void amd_counters_update(AMDPMU *pmu)
{
    for (int n = 0; n < pmu->num_counters; n++) {
        update_counter(&pmu->counter[n]);
    }
}

static void deliver_interrupt(CPUState *cs, bool level)
{
    if (level && X86_CPU(cs)->apic_state) {
        trace_amd_pmu_interrupt(cs->cpu_index);
        apic_deliver_pmi(X86_CPU(cs)->apic_state);
    }
}

/* The alarm comes early if some of what it waited for was excluded. */
static void counter_alarm(PMUCounter *included, void *opaque)
{
    AMDCounter *counter = opaque;
    AMDPMU *pmu = counter->pmu;
    uint64_t value = unwrapped_value(counter);

    write_counter(counter, value);
    if (value < COUNTER_RANGE) {
        return;
    }

    trace_amd_pmu_overflow(cpu_index(pmu), counter - pmu->counter);
    pmu->global_status |= counter_bit(counter);
    if (FIELD_EX64(counter->control, PERF_CTL, INT)) {
        amd_lbr_overflow(pmu);
        pmu_interrupt_send(CPU(pmu->cpu));
    }
}

void amd_counters_init(AMDPMU *pmu)
{
    CPUState *cs = CPU(pmu->cpu);

    for (int n = 0; n < AMD_MAX_COUNTERS; n++) {
        AMDCounter *counter = &pmu->counter[n];

        counter->pmu = pmu;
        pmu_counter_init(&counter->included, cs, counter_alarm, counter);
        pmu_counter_init(&counter->excluded, cs, NULL, NULL);
        counter->included.of_core_pmu = true;
    }
    pmu_interrupt_connect(cs, deliver_interrupt);
}

void amd_counters_reset(AMDPMU *pmu)
{
    /* All on, so that software that predates PerfMonV2 works. */
    pmu->global_control = all_counters(pmu);
    pmu->global_status = 0;
    pmu_interrupt_set(CPU(pmu->cpu), false);
    for (int n = 0; n < pmu->num_counters; n++) {
        pmu->counter[n].control = 0;
        write_counter(&pmu->counter[n], 0);
    }
    amd_counters_update(pmu);
}

static AMDCounter *counter_or_fault(AMDPMU *pmu, uint32_t n, bool reachable,
                                    uintptr_t retaddr)
{
    if (!reachable || n >= pmu->num_counters) {
        qemu_log_mask(LOG_GUEST_ERROR, "ECX 0x%x names no performance "
                      "counter\n", (uint32_t)pmu->cpu->env.regs[R_ECX]);
        raise_exception_err_ra(&pmu->cpu->env, EXCP0D_GPF, 0, retaddr);
    }
    return &pmu->counter[n];
}

/* Returns NULL if @msr is neither a counter's control nor its value. */
static AMDCounter *counter_at(AMDPMU *pmu, uint32_t msr, bool *is_control,
                              uintptr_t retaddr)
{
    switch (msr) {
    case MSR_LEGACY_CTL0 ... MSR_LEGACY_CTR0 + AMD_LEGACY_COUNTERS - 1:
        *is_control = msr < MSR_LEGACY_CTR0;
        return counter_or_fault(pmu, msr % AMD_LEGACY_COUNTERS, true, retaddr);
    case MSR_CORE_FIRST ... MSR_CORE_LAST:
        *is_control = msr % 2 == 0;
        return counter_or_fault(pmu, (msr - MSR_CORE_FIRST) / 2,
                                pmu->generation >= AMD_PMU_CORE, retaddr);
    default:
        return NULL;
    }
}

static bool is_global(const AMDPMU *pmu, uint32_t msr)
{
    return pmu->generation == AMD_PMU_V2 &&
           msr >= MSR_GLOBAL_STATUS && msr <= MSR_GLOBAL_STATUS_SET;
}

static void write_global(AMDPMU *pmu, uint32_t msr, uint64_t value)
{
    uint64_t status_bits = all_counters(pmu) |
                           (pmu->has_lbr ? GLOBAL_STATUS_LBR_FROZEN : 0);

    switch (msr) {
    case MSR_GLOBAL_CTL:
        pmu->global_control = value & all_counters(pmu);
        /* Drivers write this at every context switch, so skip idle counters. */
        for (int n = 0; n < pmu->num_counters; n++) {
            if (pmu->counter[n].selection.levels) {
                update_counter(&pmu->counter[n]);
            }
        }
        return;
    case MSR_GLOBAL_STATUS_CLR:
        pmu->global_status &= ~value;
        break;
    case MSR_GLOBAL_STATUS_SET:
        pmu->global_status |= value & status_bits;
        break;
    default:
        qemu_log_mask(LOG_GUEST_ERROR, "PerfCntrGlobalStatus is read-only\n");
        return;
    }
    amd_lbr_update(pmu);
}

bool amd_pmu_rdmsr(CPUX86State *env, uint64_t *value, uintptr_t retaddr)
{
    AMDPMU *pmu = env_archcpu(env)->amd_pmu;
    uint32_t msr = env->regs[R_ECX];
    AMDCounter *counter;
    bool is_control;

    if (!pmu) {
        return false;
    }

    counter = counter_at(pmu, msr, &is_control, retaddr);
    if (counter) {
        *value = is_control ? counter->control : amd_counter_read(counter);
    } else if (is_global(pmu, msr)) {
        pmu_engine_sync(env_cpu(env));
        *value = msr == MSR_GLOBAL_CTL ? pmu->global_control :
                 msr == MSR_GLOBAL_STATUS ? pmu->global_status : 0;
    } else if (!amd_ibs_read(pmu->ibs, msr, value) &&
               !amd_aperf_read(pmu, msr, value) &&
               !amd_lbr_read(pmu, msr, value)) {
        return false;
    }
    trace_amd_pmu_read(cpu_index(pmu), msr, *value);
    return true;
}

bool amd_pmu_wrmsr(CPUX86State *env, uint64_t value, uintptr_t retaddr)
{
    AMDPMU *pmu = env_archcpu(env)->amd_pmu;
    uint32_t msr = env->regs[R_ECX];
    AMDCounter *counter;
    bool is_control;

    if (!pmu) {
        return false;
    }

    counter = counter_at(pmu, msr, &is_control, retaddr);
    pmu_engine_sync(env_cpu(env));
    if (counter && is_control) {
        counter->control = value & PERF_CTL_WRITABLE;
        update_counter(counter);
    } else if (counter) {
        write_counter(counter, value);
    } else if (is_global(pmu, msr)) {
        write_global(pmu, msr, value);
    } else if (!amd_ibs_write(pmu->ibs, msr, value) &&
               !amd_aperf_write(pmu, msr, value) &&
               !amd_lbr_write(pmu, msr, value)) {
        return false;
    }
    trace_amd_pmu_write(cpu_index(pmu), msr, value);
    return true;
}

bool amd_pmu_rdpmc(CPUX86State *env, uintptr_t retaddr)
{
    AMDPMU *pmu = env_archcpu(env)->amd_pmu;
    uint64_t value;

    if (!pmu) {
        return false;
    }
    value = amd_counter_read(counter_or_fault(pmu, env->regs[R_ECX], true,
                                              retaddr));
    env->regs[R_EAX] = (uint32_t)value;
    env->regs[R_EDX] = value >> 32;
    return true;
}
