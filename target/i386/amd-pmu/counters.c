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
/* Copies of MPERF and APERF that no write changes */
#define MSR_MPERF_READ_ONLY     0xc00000e7
#define MSR_APERF_READ_ONLY     0xc00000e8

#define PERF_CTL_WRITABLE \
    (R_PERF_CTL_EVENT_LOW_MASK | R_PERF_CTL_UNIT_MASK_MASK | \
     R_PERF_CTL_USER_MASK | R_PERF_CTL_OS_MASK | R_PERF_CTL_EDGE_MASK | \
     R_PERF_CTL_INT_MASK | R_PERF_CTL_EN_MASK | R_PERF_CTL_INV_MASK | \
     R_PERF_CTL_CNT_MASK_MASK | R_PERF_CTL_EVENT_HIGH_MASK | \
     R_PERF_CTL_GUEST_ONLY_MASK | R_PERF_CTL_HOST_ONLY_MASK)

static int cpu_index(const AMDPMU *pmu)
{
    return CPU(pmu->x86.cpu)->cpu_index;
}

static uint64_t all_counters(const AMDPMU *pmu)
{
    return MAKE_64BIT_MASK(0, pmu->num_counters);
}

static uint64_t counter_bit(const AMDCounter *counter)
{
    return BIT_ULL(counter - counter->pmu->counter);
}

static void update_counter(AMDCounter *counter)
{
    const AMDPMU *pmu = counter->pmu;

    if (counter->decoded_control != counter->control) {
        counter->decoded_control = counter->control;
        counter->selection = amd_pmu_decode_control(&pmu->x86.cpu->env,
                                                    counter->control);
    }
    x86_counter_select(&counter->value, &counter->selection,
                       pmu->global_control & counter_bit(counter));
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

static void counter_alarm(PMUCounter *included, void *opaque)
{
    AMDCounter *counter = opaque;
    AMDPMU *pmu = counter->pmu;

    if (!x86_counter_rearm(&counter->value)) {
        return;
    }

    trace_amd_pmu_overflow(cpu_index(pmu), counter - pmu->counter);
    pmu->global_status |= counter_bit(counter);
    if (FIELD_EX64(counter->control, PERF_CTL, INT)) {
        amd_lbr_overflow(pmu);
        pmu_interrupt_send(CPU(pmu->x86.cpu));
    }
}

void amd_counters_init(AMDPMU *pmu)
{
    CPUState *cs = CPU(pmu->x86.cpu);

    for (int n = 0; n < AMD_MAX_COUNTERS; n++) {
        AMDCounter *counter = &pmu->counter[n];

        counter->pmu = pmu;
        pmu_counter_init(&counter->value.included, cs, counter_alarm, counter);
        pmu_counter_init(&counter->value.excluded, cs, NULL, NULL);
        counter->value.included.of_core_pmu = true;
    }
    pmu_interrupt_connect(cs, deliver_interrupt);
}

void amd_counters_reset(AMDPMU *pmu)
{
    /* Enable all counters, so that software that predates PerfMonV2 works. */
    pmu->global_control = all_counters(pmu);
    pmu->global_status = 0;
    pmu_interrupt_set(CPU(pmu->x86.cpu), false);
    for (int n = 0; n < pmu->num_counters; n++) {
        pmu->counter[n].control = 0;
        x86_counter_write(&pmu->counter[n].value, 0);
    }
    amd_counters_update(pmu);
}

static AMDCounter *counter_or_fault(AMDPMU *pmu, uint32_t n, bool reachable,
                                    uintptr_t retaddr)
{
    if (!reachable || n >= pmu->num_counters) {
        qemu_log_mask(LOG_GUEST_ERROR, "ECX 0x%x names no performance "
                      "counter\n", (uint32_t)pmu->x86.cpu->env.regs[R_ECX]);
        raise_exception_err_ra(&pmu->x86.cpu->env, EXCP0D_GPF, 0, retaddr);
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

static bool is_read_only_aperf(const AMDPMU *pmu, uint32_t msr)
{
    return pmu->x86.cpu->pmu_config.aperf &&
           (msr == MSR_MPERF_READ_ONLY || msr == MSR_APERF_READ_ONLY);
}

bool amd_pmu_rdmsr(X86PMU *x86, uint32_t msr, uint64_t *value, uintptr_t ra)
{
    AMDPMU *pmu = AMD_PMU(x86);
    bool is_control;
    AMDCounter *counter = counter_at(pmu, msr, &is_control, ra);

    if (counter) {
        *value = is_control ? counter->control
                            : x86_counter_read(&counter->value);
    } else if (is_read_only_aperf(pmu, msr)) {
        *value = pmu_counter_read(&x86->aperf.cycles);
    } else if (is_global(pmu, msr)) {
        pmu_engine_sync(CPU(x86->cpu));
        *value = msr == MSR_GLOBAL_CTL ? pmu->global_control :
                 msr == MSR_GLOBAL_STATUS ? pmu->global_status : 0;
    } else if (!amd_ibs_read(pmu->ibs, msr, value) &&
               !x86_aperf_read(x86, msr, value) &&
               !amd_lbr_read(pmu, msr, value)) {
        return false;
    }
    trace_amd_pmu_read(cpu_index(pmu), msr, *value);
    return true;
}

bool amd_pmu_wrmsr(X86PMU *x86, uint32_t msr, uint64_t value, uintptr_t ra)
{
    AMDPMU *pmu = AMD_PMU(x86);
    bool is_control;
    AMDCounter *counter = counter_at(pmu, msr, &is_control, ra);

    pmu_engine_sync(CPU(x86->cpu));
    if (counter && is_control) {
        counter->control = value & PERF_CTL_WRITABLE;
        update_counter(counter);
    } else if (counter) {
        x86_counter_write(&counter->value, value);
    } else if (is_global(pmu, msr)) {
        write_global(pmu, msr, value);
    } else if (!amd_ibs_write(pmu->ibs, msr, value) &&
               !x86_aperf_write(x86, msr, value) &&
               !amd_lbr_write(pmu, msr, value)) {
        return false;
    }
    trace_amd_pmu_write(cpu_index(pmu), msr, value);
    return true;
}

uint64_t amd_pmu_rdpmc(X86PMU *x86, uint32_t index, uintptr_t ra)
{
    AMDCounter *counter = counter_or_fault(AMD_PMU(x86), index, true, ra);

    return x86_counter_read(&counter->value);
}
