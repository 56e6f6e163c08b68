/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Arm's PMUv3: a cycle counter and up to 31 event counters, each with a filter
 * by exception level, and one interrupt for their overflows. See "The
 * Performance Monitors Extension" in the Arm ARM (Arm DDI 0487).
 *
 * helper.c keeps the registers, their traps and their migration. It brackets
 * every use of a counter with pmu_op_start() and pmu_op_finish(). The engine
 * counts the events since the last finish, and a start adds them to the value.
 */

#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "qapi/error.h"
#include "accel/pmu/interrupt.h"
#include "hw/irq.h"
#include "migration/vmstate.h"
#include "cpu.h"
#include "cpregs.h"
#include "engine-clients.h"
#include "internals.h"

#define EVENT_SW_INCR   0x00
#define EVENT_CYCLES    0x11
#define EVENT_CHAIN     0x1e
#define CLOCK_DIVISOR   64
#define MAX_EVENT_COUNTERS 31

typedef struct ARMExactPMU {
    ARMCPU *cpu;
    PMUCounter elapsed[ARM_CYCLE_COUNTER + 1];
    uint8_t divider;    /* with PMCR.D, the cycles since the last tick */
} ARMExactPMU;

static PMUCounter *elapsed(CPUARMState *env, unsigned n)
{
    return &env_archcpu(env)->exact_pmu->elapsed[n];
}

static uint64_t *value_of(CPUARMState *env, unsigned n)
{
    return n == ARM_CYCLE_COUNTER ? &env->cp15.c15_ccnt
                                  : &env->cp15.c14_pmevcntr[n];
}

static unsigned event_of(CPUARMState *env, unsigned n)
{
    return env->cp15.c14_pmevtyper[n] & PMXEVTYPER_EVTCOUNT;
}

static void check_event(unsigned number)
{
    const ARMEvent *event = arm_find_event(number);

    if (number != EVENT_SW_INCR && number != EVENT_CHAIN && !event->terms) {
        pmu_check_event(number, event->name, event->sources);
    }
}

/*
 * The exception levels at which counter @n counts. The security state changes
 * only through EL3, and a hook then has this evaluated again.
 */
static unsigned levels_of(CPUARMState *env, unsigned n)
{
    bool has_el3 = arm_feature(env, ARM_FEATURE_EL3);
    int highest = has_el3 ? 3 : arm_feature(env, ARM_FEATURE_EL2) ? 2 : 1;
    bool secure = arm_is_secure_below_el3(env);
    unsigned levels = 0;

    if (env->cp15.c9_pmcnten & BIT(n)) {
        for (int el = 0; el <= highest; el++) {
            levels |= pmu_counter_enabled_at(env, n, el, secure || el == 3)
                      << el;
        }
    }
    return levels;
}

static bool is_divided(CPUARMState *env, unsigned n)
{
    return n == ARM_CYCLE_COUNTER && pmccntr_clockdiv_enabled(env);
}

/* How many increments the counter can take without overflowing. */
static uint64_t headroom(CPUARMState *env, unsigned n)
{
    bool is_long = n == ARM_CYCLE_COUNTER ? env->cp15.c9_pmcr & PMCRLC
                                          : pmevcntr_is_64_bit(env, n);

    return ~*value_of(env, n) & (is_long ? UINT64_MAX : UINT32_MAX);
}

static void add_to_counter(CPUARMState *env, unsigned n, uint64_t increments)
{
    bool overflows = increments > headroom(env, n);

    *value_of(env, n) += increments;
    if (overflows) {
        BQL_LOCK_GUARD();
        env->cp15.c9_pmovsr |= BIT(n);
        arm_exact_pmu_chain(env, n);
        pmu_update_irq(env);
    }
}

/* Whether counter @n + 1 is running, and counts the overflows of counter @n */
static bool is_chained(CPUARMState *env, unsigned n)
{
    return !(n & 1) && n + 1 < pmu_num_counters(env) &&
           event_of(env, n + 1) == EVENT_CHAIN &&
           !pmevcntr_is_64_bit(env, n) && levels_of(env, n + 1);
}

void arm_exact_pmu_chain(CPUARMState *env, unsigned n)
{
    if (env_archcpu(env)->exact_pmu && is_chained(env, n)) {
        add_to_counter(env, n + 1, 1);
    }
}

static void sync_counter(CPUARMState *env, unsigned n)
{
    ARMExactPMU *pmu = env_archcpu(env)->exact_pmu;
    uint64_t increments = pmu_counter_read(elapsed(env, n));

    pmu_counter_write(elapsed(env, n), 0);
    if (is_divided(env, n)) {
        increments += pmu->divider;
        pmu->divider = increments % CLOCK_DIVISOR;
        increments /= CLOCK_DIVISOR;
    }
    add_to_counter(env, n, increments);
}

void arm_exact_pmu_op_start(CPUARMState *env, unsigned n)
{
    /* The counter below may overflow into this one. */
    if (n != ARM_CYCLE_COUNTER && event_of(env, n) == EVENT_CHAIN) {
        pmu_engine_sync(env_cpu(env));
    }
    if (pmu_counter_running(elapsed(env, n))) {
        sync_counter(env, n);
    }
    /* Drop a 32-bit counter's carry: a saved state with one can't be loaded. */
    if (n != ARM_CYCLE_COUNTER &&
        !cpu_isar_feature(any_pmuv3p5, env_archcpu(env))) {
        *value_of(env, n) &= UINT32_MAX;
    }
}

void arm_exact_pmu_op_finish(CPUARMState *env, unsigned n)
{
    PMUCounter *counter = elapsed(env, n);
    uint64_t left = MIN(headroom(env, n), INT64_MAX) + 1;
    unsigned levels = levels_of(env, n);
    unsigned number = n == ARM_CYCLE_COUNTER ? EVENT_CYCLES : event_of(env, n);
    const ARMEvent *event = arm_find_event(number);

    if (levels) {
        check_event(number);
    }
    if (is_divided(env, n)) {
        left = left * CLOCK_DIVISOR -
               env_archcpu(env)->exact_pmu->divider % CLOCK_DIVISOR;
    }
    pmu_counter_select_sum(counter, event->sources, event->terms, levels);
    if (pmu_counter_running(counter)) {
        pmu_counter_write(counter, 0);
        pmu_counter_set_alarm(counter, left);
    }
}

static void on_alarm(PMUCounter *counter, void *opaque)
{
    ARMCPU *cpu = opaque;
    unsigned n = counter - cpu->exact_pmu->elapsed;

    sync_counter(&cpu->env, n);
    arm_exact_pmu_op_finish(&cpu->env, n);
}

static void query_counter(ARMCPU *cpu, PmuInfo *info, unsigned n,
                          const char *name, uint64_t control)
{
    CPUARMState *env = &cpu->env;

    arm_exact_pmu_op_start(env, n);
    pmu_info_add_counter(info, name, control, *value_of(env, n),
                         levels_of(env, n));
    arm_exact_pmu_op_finish(env, n);
}

void arm_exact_pmu_query(ARMCPU *cpu, PmuInfo *info)
{
    for (unsigned n = 0; n < pmu_num_counters(&cpu->env); n++) {
        g_autofree char *name = g_strdup_printf("PMEVCNTR%u_EL0", n);

        query_counter(cpu, info, n, name, cpu->env.cp15.c14_pmevtyper[n]);
    }
    query_counter(cpu, info, ARM_CYCLE_COUNTER, "PMCCNTR_EL0",
                  cpu->env.cp15.pmccfiltr_el0);
}

void arm_pmu_set_irq(ARMCPU *cpu, bool level)
{
    if (cpu->brbe) {
        arm_brbe_check_freeze(cpu);
    }
    if (cpu->exact_pmu) {
        pmu_interrupt_set(CPU(cpu), level);
    } else {
        qemu_set_irq(cpu->pmu_interrupt, level);
    }
}

static void drive_irq(CPUState *cs, bool level)
{
    qemu_set_irq(ARM_CPU(cs)->pmu_interrupt, level);
}

void arm_exact_pmu_reset(ARMCPU *cpu)
{
    cpu->exact_pmu->divider = 0;
    pmu_op_finish(&cpu->env);
    pmu_update_irq(&cpu->env);
}

/*
 * Migration fails if a constant register differs between the two sides. So
 * raise the incoming values to ours, if they are a subset.
 */
void arm_exact_pmu_accept_ids(ARMCPU *cpu)
{
    const struct {
        uint8_t op1, crm, op2;  /* the AArch32 encoding has op1 = 0 */
        uint64_t value;
    } ids[] = {
        { 3, 12, 6, cpu->pmceid0 },
        { 3, 12, 7, cpu->pmceid1 },
        { 0, 14, 6, ARM_EXACT_PMU_SLOTS },
    };

    for (int n = 0; cpu->exact_pmu && n < ARRAY_SIZE(ids); n++) {
        uint64_t aa64 = cpreg_to_kvm_id(ENCODE_AA64_CP_REG(
            CP_REG_ARM64_SYSREG_CP, 9, ids[n].crm, 3, ids[n].op1, ids[n].op2));
        uint64_t aa32 = cpreg_to_kvm_id(
            ENCODE_CP_REG(15, 0, 1, 9, ids[n].crm, 0, ids[n].op2));

        for (int i = 0; i < cpu->cpreg_array_len; i++) {
            if ((cpu->cpreg_indexes[i] == aa64 ||
                 cpu->cpreg_indexes[i] == aa32) &&
                !(cpu->cpreg_values[i] & ~ids[n].value)) {
                cpu->cpreg_values[i] = ids[n].value;
            }
        }
    }
}

/* The CPU's registers and the engine's tallies have been loaded by now. */
static int exact_pmu_post_load(void *opaque, int version_id)
{
    ARMExactPMU *pmu = opaque;

    pmu_op_finish(&pmu->cpu->env);
    return 0;
}

static const VMStateDescription vmstate_exact_pmu = {
    .name = "arm-exact-pmu",
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = exact_pmu_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8(divider, ARMExactPMU),
        VMSTATE_END_OF_LIST()
    }
};

bool arm_exact_pmu_realize(ARMCPU *cpu, Error **errp)
{
    uint64_t ids = BIT_ULL(EVENT_SW_INCR) | BIT_ULL(EVENT_CHAIN);
    ARMExactPMU *pmu;

    if (!arm_feature(&cpu->env, ARM_FEATURE_PMU)) {
        error_setg(errp, "exact-pmu=on needs pmu=on");
        return false;
    }
    if (cpu->exact_pmu_counters > MAX_EVENT_COUNTERS) {
        error_setg(errp, "pmu-counters must be from 1 to %d",
                   MAX_EVENT_COUNTERS);
        return false;
    }
    if (cpu->exact_pmu_counters) {
        cpu->isar.reset_pmcr_el0 &= ~PMCRN_MASK;
        cpu->isar.reset_pmcr_el0 |= cpu->exact_pmu_counters << PMCRN_SHIFT;
    }

    for (unsigned number = 0; number < 64; number++) {
        const ARMEvent *event = arm_find_event(number);

        if (event->terms || pmu_can_count(event->sources)) {
            ids |= BIT_ULL(number);
        }
    }
    cpu->pmceid0 = extract64(ids, 0, 32);
    cpu->pmceid1 = extract64(ids, 32, 32);

    cpu->exact_pmu = pmu = g_new0(ARMExactPMU, 1);
    pmu->cpu = cpu;
    for (unsigned n = 0; n < ARRAY_SIZE(pmu->elapsed); n++) {
        pmu_counter_init(&pmu->elapsed[n], CPU(cpu), on_alarm, cpu);
        pmu->elapsed[n].of_core_pmu = true;
    }
    pmu_interrupt_connect(CPU(cpu), drive_irq);
    vmstate_register(NULL, CPU(cpu)->cpu_index, &vmstate_exact_pmu, pmu);
    return true;
}
