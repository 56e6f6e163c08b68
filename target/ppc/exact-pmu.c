/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The PMU of a POWER9 or POWER10 thread: six 32-bit counters, four of them
 * programmable. One that turns negative raises an alert, and SIAR notes where.
 * See the Performance Monitor Facility in Book III of the Power ISA, and
 * docs/power-pmu.md.
 *
 * The registers stay in env->spr, behind the access checks of power8-pmu.c.
 * Translated code saves the counts there before an access, and reloads the
 * counts and the configuration from there after a write.
 */

#include "qemu/osdep.h"
#include "accel/pmu/faults.h"
#include "accel/pmu/interrupt.h"
#include "accel/pmu/tag.h"
#include "migration/vmstate.h"
#include "hw/ppc/ppc.h"
#include "exact-pmu.h"
#include "pmu-engine.h"
#include "power8-pmu.h"
#include "trace.h"

#define MMCR0_FCS       PPC_BIT(33)
#define MMCR0_C56RUN    PPC_BIT(55)
#define MMCR0_FC14WAIT  PPC_BIT(62)
#define MMCR0_FCH       PPC_BIT(63)

/* MMCR2 has a field of these for each counter. */
#define MMCR2_FIELD_BITS    9
#define MMCR2_FCS           PPC_BIT(0)
#define MMCR2_FCP0          PPC_BIT(1)
#define MMCR2_FCP1          PPC_BIT(2)
#define MMCR2_FCWAIT        PPC_BIT(5)
#define MMCR2_FCH           PPC_BIT(6)

#define SIER_SIPR       PPC_BIT(38)
#define SIER_SIHV       PPC_BIT(39)
#define SIER_SIAR_VALID PPC_BIT(41)
#define SIER_SDAR_VALID PPC_BIT(42)
FIELD(SIER, LEVEL, 1, 3)
FIELD(SIER, TYPE, 15, 3)
FIELD(SIER, SUB_SOURCE, 53, 3)

enum { TYPE_LOAD = 1, TYPE_STORE };

/* A marked instruction's latency is the mantissa times 4 to the exponent. */
FIELD(MMCRA, MANTISSA, 19, 8)
FIELD(MMCRA, EXPONENT, 27, 3)
#define MAX_POWER9_MANTISSA 127

typedef struct PMC {
    PMUCounter counter;
    uint64_t code;
    const PPCEvent *event;
    /* Where the thread was when the count turned negative. */
    bool sampled;
    unsigned sample_level;
    uint64_t sample_address;
    /*
     * The marked instruction's memory access, with a size of 0 if it has none
     */
    PMUTaggedAccess access;
    bool is_store;
} PMC;

#define NO_PMC (-1)

struct PPCExactPMU {
    PowerPCCPU *cpu;
    PMC pmc[PMU_COUNTERS_NUM];
    int8_t alerted;     /* the PMC that caused the last alert, or NO_PMC */
    PPCExactBHRB bhrb;
};

static uint64_t mmcr2_field(const CPUPPCState *env, int n)
{
    return env->spr[SPR_POWER_MMCR2] << (MMCR2_FIELD_BITS * n);
}

static bool is_frozen(const CPUPPCState *env, int n, const PPCEvent *event)
{
    uint64_t mmcr0 = env->spr[SPR_POWER_MMCR0];
    bool programmable = n < PROGRAMMABLE_PMCS;

    if (mmcr0 & (MMCR0_FC | (programmable ? MMCR0_FC14 : MMCR0_FC56))) {
        return true;
    }
    if (env->spr[SPR_CTRL] & CTRL_RUN) {
        return false;
    }
    if (mmcr2_field(env, n) & MMCR2_FCWAIT) {
        return true;
    }
    return programmable ? event->needs_run_latch || (mmcr0 & MMCR0_FC14WAIT)
                        : !(mmcr0 & MMCR0_C56RUN);
}

static unsigned unfrozen_levels(const CPUPPCState *env, uint64_t mmcr2)
{
    uint64_t mmcr0 = env->spr[SPR_POWER_MMCR0];
    unsigned levels = PMU_ALL_LEVELS;

    if ((mmcr0 & MMCR0_FCS) || (mmcr2 & MMCR2_FCS)) {
        levels &= ~BIT(PPC_LEVEL_GUEST_KERNEL);
    }
    if ((mmcr0 & MMCR0_FCH) || (mmcr2 & MMCR2_FCH)) {
        levels &= ~BIT(PPC_LEVEL_KERNEL);
    }
    if (mmcr0 & MMCR0_FCPC) {
        levels &= ~BIT(mmcr0 & MMCR0_FCP ? PPC_LEVEL_USER
                                         : PPC_LEVEL_GUEST_USER);
    } else if (mmcr0 & MMCR0_FCP) {
        levels &= ~PPC_USER_LEVELS;
    }
    /* Linux excludes user mode with FCnP0 alone, on bare metal too. */
    if (mmcr2 & MMCR2_FCP0) {
        levels &= ~PPC_USER_LEVELS;
    }
    if (mmcr2 & MMCR2_FCP1) {
        levels &= ~BIT(PPC_LEVEL_USER);
    }
    return levels;
}

static unsigned counted_levels(const CPUPPCState *env, int n)
{
    return unfrozen_levels(env, mmcr2_field(env, n));
}

static void select_events(PPCExactPMU *pmu)
{
    const CPUPPCState *env = &pmu->cpu->env;

    for (int n = 0; n < PMU_COUNTERS_NUM; n++) {
        PMC *pmc = &pmu->pmc[n];
        uint64_t code = exact_pmu_event_code(env, n);

        if (code != pmc->code) {
            pmc->code = code;
            pmc->event = exact_pmu_find_event(env, code);
            pmc->counter.tags = code & CODE_MARKED;
        }
        if (pmc->event && !is_frozen(env, n, pmc->event)) {
            if (!pmc->event->terms) {
                pmu_check_event(code, pmc->event->name, pmc->event->sources);
            }
            pmu_counter_select_sum(&pmc->counter, pmc->event->sources,
                                   pmc->event->terms, counted_levels(env, n));
        } else {
            pmu_counter_select(&pmc->counter, 0, 0);
        }
    }
}

static void take_sample(PPCExactPMU *pmu, int n)
{
    const CPUPPCState *env = &pmu->cpu->env;
    unsigned levels = counted_levels(env, n);
    PMC *pmc = &pmu->pmc[n];

    pmc->sampled = true;
    pmc->sample_level = ppc_pmu_level(CPU(pmu->cpu));
    pmc->sample_address = env->nip;
    pmc->access.size = 0;

    /*
     * If the thread has just returned to a level that isn't counted, sample the
     * return instruction instead.
     */
    if (levels && !(levels & BIT(pmc->sample_level))) {
        pmc->sample_level = levels & BIT(PPC_LEVEL_KERNEL)
                            ? PPC_LEVEL_KERNEL : ctz32(levels);
        pmc->sample_address = env->cfar;
    }
}

static void take_marked_sample(PMC *pmc, const PMUTag *tag)
{
    pmc->sampled = true;
    pmc->sample_level = tag->level;
    pmc->sample_address = tag->pc;
    pmc->is_store = !tag->load.size ||
                    pmc->event->sources == PMU_REACHED(STORE, L1);
    pmc->access = pmc->is_store ? tag->store : tag->load;
}

/* With MMCR0[EBE], an alert is for the program and not for the kernel. */
static void route_event_based_branch(PowerPCCPU *cpu)
{
    CPUPPCState *env = &cpu->env;
    target_ulong *bescr = &env->spr[SPR_BESCR];
    uint64_t mmcr0 = env->spr[SPR_POWER_MMCR0];
    bool wanted;

    if ((mmcr0 & MMCR0_EBE) && (mmcr0 & MMCR0_PMAO) && (*bescr & BESCR_PME)) {
        *bescr = (*bescr & ~BESCR_PME) | BESCR_PMEO;
    }
    wanted = *bescr & BESCR_PMEO;
    if (wanted || (qatomic_read(&env->pending_interrupts) &
                   PPC_INTERRUPT_EBB)) {
        ppc_set_irq(cpu, PPC_INTERRUPT_EBB, wanted);
        /* It may have been pending already, and only now be enabled. */
        ppc_maybe_interrupt(env);
    }
}

static void latch_access(CPUPPCState *env, const PMC *pmc)
{
    static const uint8_t levels[] = {
        [PMU_FROM_L1] = 1, [PMU_FROM_L2] = 2, [PMU_FROM_LLC] = 3,
        [PMU_FROM_MEMORY] = 4, [PMU_FROM_WRITER] = 5,
    };
    const PMUTaggedAccess *access = &pmc->access;
    uint64_t sier = env->spr[SPR_POWER_SIER] | SIER_SDAR_VALID;
    uint64_t mmcra = env->spr[SPR_POWER_MMCRA];
    unsigned latency = 1 + access->miss_cycles + access->tlb_cycles;
    unsigned exponent = 0;

    sier = FIELD_DP64(sier, SIER, TYPE, pmc->is_store ? TYPE_STORE : TYPE_LOAD);
    sier = FIELD_DP64(sier, SIER, LEVEL, levels[access->supplier]);
    /* This chip's memory, or a modified line in the L2 of another core */
    sier = FIELD_DP64(sier, SIER, SUB_SOURCE, access->supplier > PMU_FROM_LLC);
    for (; latency > MAX_POWER9_MANTISSA; latency /= 4) {
        exponent++;
    }
    mmcra = FIELD_DP64(mmcra, MMCRA, MANTISSA, latency);
    env->spr[SPR_POWER_MMCRA] = FIELD_DP64(mmcra, MMCRA, EXPONENT, exponent);
    env->spr[SPR_POWER_SIER] = sier;
    env->spr[SPR_POWER_SDAR] = access->address;
}

static void latch_sample(CPUPPCState *env, const PMC *pmc)
{
    env->spr[SPR_POWER_SIAR] = pmc->sample_address;
    env->spr[SPR_POWER_SIER] = SIER_SIAR_VALID |
        (pmc->sample_level & PPC_LEVEL_PR ? SIER_SIPR : 0) |
        (pmc->sample_level & PPC_LEVEL_HV ? SIER_SIHV : 0);
    env->spr[SPR_POWER_SDAR] = 0;
    if (pmc->access.size) {
        latch_access(env, pmc);
    }
}

void exact_pmu_update_irq(PPCExactPMU *pmu)
{
    uint64_t mmcr0 = pmu->cpu->env.spr[SPR_POWER_MMCR0];

    pmu_interrupt_set(CPU(pmu->cpu),
                      (mmcr0 & MMCR0_PMAO) && !(mmcr0 & MMCR0_EBE));
}

static void drive_irq(CPUState *cs, bool level)
{
    PowerPCCPU *cpu = POWERPC_CPU(cs);
    PPCExactPMU *pmu = cpu->exact_pmu;

    /* A delayed interrupt doesn't move SIAR, but injected skid must. */
    if (level && pmu->alerted != NO_PMC &&
        !pmu->pmc[pmu->alerted].counter.tags && pmu_fault(PMU_FAULT_SKID)) {
        take_sample(pmu, pmu->alerted);
        latch_sample(&cpu->env, &pmu->pmc[pmu->alerted]);
    }
    ppc_set_irq(cpu, PPC_INTERRUPT_PERFM, level);
}

static void act_on_condition(PPCExactPMU *pmu, const PMC *pmc)
{
    CPUPPCState *env = &pmu->cpu->env;
    target_ulong *mmcr0 = &env->spr[SPR_POWER_MMCR0];

    if (*mmcr0 & MMCR0_FCECE) {
        *mmcr0 |= MMCR0_FC;
        select_events(pmu);
    }
    if (*mmcr0 & MMCR0_PMAE) {
        *mmcr0 = (*mmcr0 & ~MMCR0_PMAE) | MMCR0_PMAO;
        pmu->alerted = pmc - pmu->pmc;
        latch_sample(env, pmc);
        trace_ppc_exact_pmu_alert(CPU(pmu->cpu)->cpu_index, pmc->code,
                                  pmc->sample_address);
        pmu_mmcr01a_updated(env);
    }
}

/*
 * A negative count is a level, not an edge: it raises an alert for as long as
 * it lasts. Linux drops a pending alert when it disables the PMU, and expects
 * to get it again.
 */
static void check_conditions(PPCExactPMU *pmu)
{
    uint64_t mmcr0 = pmu->cpu->env.spr[SPR_POWER_MMCR0];
    const PMC *culprit = NULL;

    for (int n = 0; n < PMU_COUNTERS_NUM; n++) {
        PMC *pmc = &pmu->pmc[n];
        uint32_t count = pmu_counter_read(&pmc->counter);
        bool enabled = mmcr0 & (n ? MMCR0_PMCjCE : MMCR0_PMC1CE);

        pmu_counter_cancel_alarm(&pmc->counter);
        if (count < PMC_COUNTER_NEGATIVE_VAL) {
            pmc->sampled = false;
            if (enabled) {
                pmu_counter_set_alarm(&pmc->counter,
                                      PMC_COUNTER_NEGATIVE_VAL - count);
            }
            continue;
        }
        if (!pmc->sampled) {
            take_sample(pmu, n);
        }
        if (enabled && !culprit) {
            culprit = pmc;
        }
    }
    if (culprit) {
        act_on_condition(pmu, culprit);
    }
    exact_bhrb_configure(&pmu->bhrb, unfrozen_levels(&pmu->cpu->env, 0));
    route_event_based_branch(pmu->cpu);
}

static void turned_negative(PMUCounter *counter, void *opaque)
{
    PPCExactPMU *pmu = opaque;

    if (counter->tags) {
        take_marked_sample(container_of(counter, PMC, counter),
                           pmu_tag(CPU(pmu->cpu)));
    }
    check_conditions(pmu);
}

void exact_pmu_save_sprs(PPCExactPMU *pmu)
{
    for (int n = 0; n < PMU_COUNTERS_NUM; n++) {
        pmu->cpu->env.spr[SPR_POWER_PMC1 + n] =
            (uint32_t)pmu_counter_read(&pmu->pmc[n].counter);
    }
}

void exact_pmu_load_sprs(PPCExactPMU *pmu)
{
    for (int n = 0; n < PMU_COUNTERS_NUM; n++) {
        pmu_counter_write(&pmu->pmc[n].counter,
                          pmu->cpu->env.spr[SPR_POWER_PMC1 + n]);
    }
    select_events(pmu);
    check_conditions(pmu);
}

PPCExactBHRB *exact_pmu_bhrb(PPCExactPMU *pmu)
{
    return &pmu->bhrb;
}

void exact_pmu_query(PPCExactPMU *pmu, PmuInfo *info)
{
    for (int n = 0; n < PMU_COUNTERS_NUM; n++) {
        const PMC *pmc = &pmu->pmc[n];
        g_autofree char *name = g_strdup_printf("PMC%d", n + 1);

        pmu_info_add_counter(info, name, pmc->code,
                             (uint32_t)pmu_counter_read(&pmc->counter),
                             pmu_counter_running(&pmc->counter));
    }
}

static bool supplier_is_valid(void *opaque, int version_id)
{
    const PMC *pmc = opaque;

    return pmc->access.supplier <= PMU_FROM_MEMORY;
}

static const VMStateDescription vmstate_pmc = {
    .name = "ppc-exact-pmc",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_PMU_COUNTER(counter, PMC),
        VMSTATE_BOOL(sampled, PMC),
        VMSTATE_UINT32(sample_level, PMC),
        VMSTATE_UINT64(sample_address, PMC),
        VMSTATE_UINT16(access.size, PMC),
        VMSTATE_UINT64(access.address, PMC),
        VMSTATE_UINT32(access.supplier, PMC),
        VMSTATE_VALIDATE("supplier of the access", supplier_is_valid),
        VMSTATE_UINT32(access.miss_cycles, PMC),
        VMSTATE_UINT32(access.tlb_cycles, PMC),
        VMSTATE_BOOL(is_store, PMC),
        VMSTATE_END_OF_LIST()
    },
};

/* The CPU's registers have been loaded by now. */
static int exact_pmu_post_load(void *opaque, int version_id)
{
    PPCExactPMU *pmu = opaque;

    if (pmu->alerted < NO_PMC || pmu->alerted >= PMU_COUNTERS_NUM) {
        return -EINVAL;
    }
    select_events(pmu);
    return 0;
}

static const VMStateDescription vmstate_exact_pmu = {
    .name = "ppc-exact-pmu",
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = exact_pmu_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT_ARRAY(pmc, PPCExactPMU, PMU_COUNTERS_NUM, 1,
                             vmstate_pmc, PMC),
        VMSTATE_INT8(alerted, PPCExactPMU),
        VMSTATE_STRUCT(bhrb, PPCExactPMU, 1, vmstate_exact_bhrb, PPCExactBHRB),
        VMSTATE_END_OF_LIST()
    },
};

PPCExactPMU *exact_pmu_new(PowerPCCPU *cpu)
{
    PPCExactPMU *pmu = g_new0(PPCExactPMU, 1);

    pmu->cpu = cpu;
    pmu->alerted = NO_PMC;
    for (int n = 0; n < PMU_COUNTERS_NUM; n++) {
        pmu_counter_init(&pmu->pmc[n].counter, CPU(cpu), turned_negative, pmu);
        pmu->pmc[n].counter.of_core_pmu = true;
    }
    exact_bhrb_init(&pmu->bhrb, cpu);
    pmu_interrupt_connect(CPU(cpu), drive_irq);
    vmstate_register(NULL, CPU(cpu)->cpu_index, &vmstate_exact_pmu, pmu);
    return pmu;
}

void exact_pmu_free(PPCExactPMU *pmu)
{
    vmstate_unregister(NULL, &vmstate_exact_pmu, pmu);
    g_free(pmu);
}
