/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The PMU of a POWER9 or POWER10 thread, on the counting engine.
 * See the Performance Monitor Facility in Book III of the Power ISA, and
 * docs/power-pmu.md.
 *
 * The registers stay in env->spr, behind the access checks that power8-pmu.c
 * has. Translated code saves the counts there before an access, and has them
 * and the configuration loaded again after a write.
 */

#include "qemu/osdep.h"
#include "accel/pmu/faults.h"
#include "accel/pmu/interrupt.h"
#include "migration/vmstate.h"
#include "cpu.h"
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

#define PROGRAMMABLE_PMCS 4

#define USER_LEVELS (BIT(PPC_LEVEL_USER) | BIT(PPC_LEVEL_GUEST_USER))

/* Codes are Linux's: MMCR3's field, PMC (0: any), unit, combine, selector. */
#define CODE_MMCR3_SHIFT    45
#define CODE_PMC_SHIFT      16
#define CODE_UNIT_SHIFT     12
#define CODE_COMBINE_SHIFT  10
#define CODE_PMC5           0x500fa
#define CODE_PMC6           0x600f4

typedef struct Event {
    uint64_t code;
    uint64_t sources;
    bool needs_run_latch;
} Event;

static const Event events[] = {
    { 0x0001e, PMU_EVENT_CYCLES },              /* PM_CYC */
    { 0x100f0, PMU_EVENT_CYCLES },
    { 0x200f4, PMU_EVENT_CYCLES, true },        /* PM_RUN_CYC */
    { CODE_PMC6, PMU_EVENT_CYCLES, true },
    { 0x00002, PMU_EVENT_INSNS },               /* PM_INST_CMPL */
    { 0x100fe, PMU_EVENT_INSNS },
    { 0x400fa, PMU_EVENT_INSNS, true },         /* PM_RUN_INST_CMPL */
    { CODE_PMC5, PMU_EVENT_INSNS, true },
    { 0x4d05e, PMU_EVENT_BRANCHES },            /* PM_BR_CMPL */
    { 0x10068, PMU_EVENT_BRANCHES },            /* PM_BR_FIN */
    { 0x2f04a, PMU_EVENT_BRANCHES },
    { 0x200fa, PMU_EVENT_TAKEN },               /* PM_BR_TAKEN_CMPL */

    { 0x400f6, PMU_EVENT_BRANCH_MISSES },       /* PM_BR_MPRED_CMPL */
    { 0x3e098, PMU_EVENT_BRANCH_MISSES },       /* PM_MPRED_BR_FIN */
    { 0x100f8, PMU_MODELLED(FRONTEND_STALL) },  /* PM_ICT_NOSLOT_CYC */
    { 0x1e054, PMU_MODELLED(BACKEND_STALL) },   /* PM_CMPLU_STALL */
    { 0x30008, PMU_MODELLED(BACKEND_STALL) },   /* PM_EXEC_STALL */
    { 0x100fc, PMU_REACHED(LOAD, L1) },         /* PM_LD_REF_L1 */
    { 0x2c04e, PMU_REACHED(LOAD, L2) },         /* PM_LD_MISS_L1_FIN */
    { 0x3e054, PMU_REACHED(LOAD, L2) },         /* PM_LD_MISS_L1 */
    { 0x400f0, PMU_REACHED(LOAD, L2) },
    { 0x300f0, PMU_REACHED(STORE, L2) },        /* PM_ST_MISS_L1 */
    { 0x4c042, PMU_SERVED(LOAD, LLC) },         /* PM_DATA_FROM_L3 */
    { 0x1340000001c040, PMU_SERVED(LOAD, LLC) },
    { 0x300fe, PMU_REACHED(LOAD, MEMORY) },     /* PM_DATA_FROM_L3MISS */
    { 0x16880, PMU_REACHED(STORE, L2) },        /* PM_L2_ST */
    { 0x46080, PMU_REACHED(STORE, L2) },
    { 0x26880, PMU_REACHED(STORE, LLC) },       /* PM_L2_ST_MISS */
    { 0x04080, PMU_SERVED(FETCH, L1) },         /* PM_INST_FROM_L1 */
    { 0x200fd, PMU_REACHED(FETCH, L2) },        /* PM_L1_ICACHE_MISS */
    { 0x200fc, PMU_REACHED(FETCH, L2) },
    { 0x0408c, PMU_REACHED(FETCH, L2) },        /* PM_L1_DEMAND_WRITE */
    { 0x3f00000001c040, PMU_REACHED(FETCH, L2) },   /* PM_INST_FROM_L1MISS */
    { 0x0488c, PMU_REACHED(CODE_PREFETCH, L2) },    /* PM_IC_PREF_WRITE */
    { 0x040a0, PMU_REACHED(CODE_PREFETCH, L1) },    /* PM_IC_PREF_REQ */
    { 0x20054, PMU_REACHED(DATA_PREFETCH, L2) },    /* PM_L1_PREF */
    { 0x1002c, PMU_REACHED(DATA_PREFETCH, L2) },
    { 0x4e052, PMU_REACHED(DATA_PREFETCH, LLC) },   /* PM_L3_PREF_ALL */
    { 0x16080, PMU_REACHED(DATA_PREFETCH, MEMORY) },    /* PM_L3_PF_MISS_L3 */
    { 0x300fc, PMU_MODELLED(DTLB_WALK) },       /* PM_DTLB_MISS */
    { 0x400fc, PMU_MODELLED(ITLB_WALK) },       /* PM_ITLB_MISS */
};

typedef struct PMC {
    PMUCounter counter;
    uint64_t code;
    const Event *event;
    /* Where the thread was when the count turned negative. */
    bool sampled;
    unsigned sample_level;
    uint64_t sample_address;
} PMC;

struct PPCExactPMU {
    PowerPCCPU *cpu;
    PMC pmc[PMU_COUNTERS_NUM];
    const PMC *alerted;     /* the cause of the last alert */
};

static uint64_t event_code(const CPUPPCState *env, int n)
{
    uint64_t mmcr1 = env->spr[SPR_POWER_MMCR1];

    if (n >= PROGRAMMABLE_PMCS) {
        return n == PROGRAMMABLE_PMCS ? CODE_PMC5 : CODE_PMC6;
    }
    return extract64(env->spr[SPR_POWER_MMCR3], 49 - 15 * n, 15)
               << CODE_MMCR3_SHIFT |
           (n + 1) << CODE_PMC_SHIFT |
           extract64(mmcr1, 60 - 4 * n, 4) << CODE_UNIT_SHIFT |
           extract64(mmcr1, 38 - 2 * n, 2) << CODE_COMBINE_SHIFT |
           extract64(mmcr1, 24 - 8 * n, 8);
}

static uint64_t on_any_pmc(uint64_t code)
{
    return deposit64(code, CODE_PMC_SHIFT, 4, 0);
}

static const Event *find_event(uint64_t code)
{
    static const Event unknown;

    for (int i = 0; i < ARRAY_SIZE(events); i++) {
        if (events[i].code == code || events[i].code == on_any_pmc(code)) {
            return &events[i];
        }
    }
    return on_any_pmc(code) ? &unknown : NULL;
}

static uint64_t mmcr2_field(const CPUPPCState *env, int n)
{
    return env->spr[SPR_POWER_MMCR2] << (MMCR2_FIELD_BITS * n);
}

static bool frozen(const CPUPPCState *env, int n, const Event *event)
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

static unsigned counted_levels(const CPUPPCState *env, int n)
{
    uint64_t mmcr0 = env->spr[SPR_POWER_MMCR0];
    uint64_t mmcr2 = mmcr2_field(env, n);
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
        levels &= ~USER_LEVELS;
    }
    /* Linux excludes user mode with FCnP0 alone, on bare metal too. */
    if (mmcr2 & MMCR2_FCP0) {
        levels &= ~USER_LEVELS;
    }
    if (mmcr2 & MMCR2_FCP1) {
        levels &= ~BIT(PPC_LEVEL_USER);
    }
    return levels;
}

static void select_events(PPCExactPMU *pmu)
{
    const CPUPPCState *env = &pmu->cpu->env;

    for (int n = 0; n < PMU_COUNTERS_NUM; n++) {
        PMC *pmc = &pmu->pmc[n];
        uint64_t code = event_code(env, n);

        if (code != pmc->code) {
            pmc->code = code;
            pmc->event = find_event(code);
        }
        if (pmc->event && !frozen(env, n, pmc->event)) {
            pmu_check_event(code, pmc->event->sources);
            pmu_counter_select(&pmc->counter, pmc->event->sources,
                               counted_levels(env, n));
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

    /* A return to a level that isn't counted: sample where it came from. */
    if (levels && !(levels & BIT(pmc->sample_level))) {
        pmc->sample_level = levels & BIT(PPC_LEVEL_KERNEL)
                            ? PPC_LEVEL_KERNEL : ctz32(levels);
        pmc->sample_address = env->cfar;
    }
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

static void latch_sample(CPUPPCState *env, const PMC *pmc)
{
    env->spr[SPR_POWER_SIAR] = pmc->sample_address;
    env->spr[SPR_POWER_SIER] = SIER_SIAR_VALID |
        (pmc->sample_level & PPC_LEVEL_PR ? SIER_SIPR : 0) |
        (pmc->sample_level & PPC_LEVEL_HV ? SIER_SIHV : 0);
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

    /* A late interrupt leaves SIAR alone, but skid is meant to move it. */
    if (level && pmu->alerted && pmu_fault(PMU_FAULT_SKID)) {
        take_sample(pmu, pmu->alerted - pmu->pmc);
        latch_sample(&cpu->env, pmu->alerted);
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
        pmu->alerted = pmc;
        latch_sample(env, pmc);
        trace_ppc_exact_pmu_alert(CPU(pmu->cpu)->cpu_index, pmc->code,
                                  pmc->sample_address);
        pmu_mmcr01a_updated(env);
    }
}

/*
 * A negative count is a condition for as long as it lasts, not an event:
 * Linux drops a pending alert when it disables the PMU, and expects it again.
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
    route_event_based_branch(pmu->cpu);
}

static void turned_negative(PMUCounter *counter, void *opaque)
{
    check_conditions(opaque);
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

/* This is for powernv, which can't migrate. */
static const VMStateDescription vmstate_exact_pmu = {
    .name = "ppc-exact-pmu",
    .unmigratable = true,
};

PPCExactPMU *exact_pmu_new(PowerPCCPU *cpu)
{
    PPCExactPMU *pmu = g_new0(PPCExactPMU, 1);

    pmu->cpu = cpu;
    for (int n = 0; n < PMU_COUNTERS_NUM; n++) {
        pmu_counter_init(&pmu->pmc[n].counter, CPU(cpu), turned_negative, pmu);
        pmu->pmc[n].counter.of_core_pmu = true;
    }
    pmu_interrupt_connect(CPU(cpu), drive_irq);
    vmstate_register(NULL, CPU(cpu)->cpu_index, &vmstate_exact_pmu, pmu);
    return pmu;
}

void exact_pmu_free(PPCExactPMU *pmu)
{
    vmstate_unregister(NULL, &vmstate_exact_pmu, pmu);
    g_free(pmu);
}
