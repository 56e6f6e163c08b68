/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The CPU's side of its trace unit: what it tells the unit, and the controls of
 * self-hosted trace (FEAT_TRF in the Arm ARM, Arm DDI 0487).
 *
 * Trace is prohibited in Secure state and in AArch32.
 */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "migration/vmstate.h"
#include "engine-clients.h"
#include "internals.h"
#include "cpregs.h"

FIELD(TRFCR, E0TRE, 0, 1)
FIELD(TRFCR, EXTRE, 1, 1)   /* enables the register's own exception level */
FIELD(TRFCR, CX, 3, 1)      /* TRFCR_EL2 only */
FIELD(TRFCR, TS, 5, 2)

#define TRFCR_EL1_STORED \
    (R_TRFCR_E0TRE_MASK | R_TRFCR_EXTRE_MASK | R_TRFCR_TS_MASK)
#define TS_VIRTUAL 1

static bool is_trace_allowed(ARMCPU *cpu)
{
    CPUARMState *env = &cpu->env;
    ARMTraceUnit *s = cpu->trace_unit;
    int el = arm_current_el(env);
    bool host = el == 2 || (arm_hcr_el2_eff(env) & HCR_TGE);

    return is_a64(env) && arm_security_space(env) == ARMSS_NonSecure &&
           ((host ? s->trfcr_el2 : s->trfcr_el1) &
            (el ? R_TRFCR_EXTRE_MASK : R_TRFCR_E0TRE_MASK)) &&
           !(s->etm4.is_ete && trbe_prohibits_trace(&s->trbe));
}

static ETM4Context get_context(CPUState *cs)
{
    ARMCPU *cpu = ARM_CPU(cs);
    CPUARMState *env = &cpu->env;
    bool shows_vmid = FIELD_EX64(cpu->trace_unit->trfcr_el2, TRFCR, CX);

    return (ETM4Context) {
        .context_id = env->cp15.contextidr_el[1],
        .vmid = shows_vmid ? env->cp15.contextidr_el[2] : 0,
        .el = arm_current_el(env),
        .prohibited = !is_trace_allowed(cpu),
    };
}

static uint64_t get_timestamp(CPUState *cs)
{
    ARMTraceUnit *s = ARM_CPU(cs)->trace_unit;
    unsigned clock = FIELD_EX64(s->trfcr_el2, TRFCR, TS) ?:
                     FIELD_EX64(s->trfcr_el1, TRFCR, TS);

    return arm_timestamp(cpu_env(cs), clock == TS_VIRTUAL);
}

static const ETM4CPUOps cpu_ops = {
    .context = get_context,
    .timestamp = get_timestamp,
};

void arm_trace_take_exception(ARMCPU *cpu, ETM4Exception type)
{
    ETM4 *unit = &cpu->trace_unit->etm4;

    if (unit->running) {
        etm4_take_exception(unit, type, cpu->env.pc);
    }
}

static void after_el_change(ARMCPU *cpu, void *opaque)
{
    ETM4 *unit = opaque;

    if (unit->running) {
        etm4_enter(unit, cpu->env.pc);
    }
}

void arm_trace_register_written(CPUARMState *env)
{
    ETM4 *unit = arm_trace_unit(env_archcpu(env));

    /* Ignore writes that come from a debugger or from migration. */
    if (!unit || current_cpu != env_cpu(env)) {
        return;
    }
    if (unit->is_ete) {
        etm4_set_os_lock(unit, extract32(env->cp15.oslsr_el1, 1, 1));
    }
    if (unit->running) {
        etm4_update_context(unit);
    }
}

static bool el2_is_host(CPUARMState *env)
{
    return arm_hcr_el2_eff(env) & HCR_E2H;
}

static uint64_t *find_trfcr(CPUARMState *env, const ARMCPRegInfo *ri)
{
    ARMTraceUnit *s = env_archcpu(env)->trace_unit;
    bool redirected = !ri->opc1 && arm_current_el(env) == 2 && el2_is_host(env);

    return ri->opc1 == 4 || redirected ? &s->trfcr_el2 : &s->trfcr_el1;
}

static CPAccessResult trfcr_access(CPUARMState *env, const ARMCPRegInfo *ri,
                                   bool isread)
{
    int el = arm_current_el(env);

    if (ri->opc1 == 5 && el > 1 && !el2_is_host(env)) {
        return CP_ACCESS_UNDEFINED;
    }
    if (el == 1 && (arm_mdcr_el2_eff(env) & MDCR_TTRF)) {
        return CP_ACCESS_TRAP_EL2;
    }
    if (el < 3 && (env->cp15.mdcr_el3 & MDCR_TTRF)) {
        return CP_ACCESS_TRAP_EL3;
    }
    return CP_ACCESS_OK;
}

static uint64_t trfcr_read(CPUARMState *env, const ARMCPRegInfo *ri)
{
    return *find_trfcr(env, ri);
}

static void trfcr_write(CPUARMState *env, const ARMCPRegInfo *ri,
                        uint64_t value)
{
    uint64_t *reg = find_trfcr(env, ri);
    bool is_el2 = reg == &env_archcpu(env)->trace_unit->trfcr_el2;

    *reg = value & (TRFCR_EL1_STORED | (is_el2 ? R_TRFCR_CX_MASK : 0));
    arm_trace_register_written(env);
}

static void define_trfcr(ARMCPU *cpu, const char *name, int opc1,
                         CPAccessRights access)
{
    ARMCPRegInfo reg = {
        .name = name, .state = ARM_CP_STATE_AA64,
        .opc0 = 3, .opc1 = opc1, .crn = 1, .crm = 2, .opc2 = 1,
        .access = access, .accessfn = trfcr_access,
        .type = ARM_CP_NO_RAW | ARM_CP_IO,
        .readfn = trfcr_read, .writefn = trfcr_write,
    };

    define_one_arm_cp_reg(cpu, &reg);
}

void arm_trace_reset(ARMCPU *cpu)
{
    ARMTraceUnit *s = cpu->trace_unit;

    etm4_reset(&s->etm4);
    s->trfcr_el1 = 0;
    s->trfcr_el2 = 0;
    if (s->etm4.is_ete) {
        trbe_reset(&s->trbe);
    }
}

static bool has_trbe(void *opaque, int version_id)
{
    return ((ARMTraceUnit *)opaque)->etm4.is_ete;
}

static const VMStateDescription vmstate_trace_unit = {
    .name = "arm-trace-unit",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT(etm4, ARMTraceUnit, 0, vmstate_etm4, ETM4),
        VMSTATE_UINT64(trfcr_el1, ARMTraceUnit),
        VMSTATE_UINT64(trfcr_el2, ARMTraceUnit),
        VMSTATE_STRUCT_TEST(trbe, ARMTraceUnit, has_trbe, 0, vmstate_trbe,
                            TRBE),
        VMSTATE_END_OF_LIST()
    }
};

bool arm_trace_realize(ARMCPU *cpu, Error **errp)
{
    ARMTraceUnit *s = cpu->trace_unit;
    uint64_t dfr0 = cpu->isar.id_aa64dfr0;

    if (!arm_feature(&cpu->env, ARM_FEATURE_AARCH64)) {
        error_setg(errp, "CoreSight trace needs an AArch64 CPU");
        return false;
    }
    if (s->etm4.is_ete && arm_feature(&cpu->env, ARM_FEATURE_EL3)) {
        error_setg(errp, "ETE and TRBE need a CPU without EL3 (secure=off)");
        return false;
    }

    dfr0 = FIELD_DP64(dfr0, ID_AA64DFR0, TRACEFILT, 1);
    dfr0 = FIELD_DP64(dfr0, ID_AA64DFR0, TRACEVER, s->etm4.is_ete);
    dfr0 = FIELD_DP64(dfr0, ID_AA64DFR0, TRACEBUFFER, s->etm4.is_ete);
    cpu->isar.id_aa64dfr0 = dfr0;

    s->etm4.has_el2 = arm_feature(&cpu->env, ARM_FEATURE_EL2);
    define_trfcr(cpu, "TRFCR_EL1", 0, PL1_RW);
    define_trfcr(cpu, "TRFCR_EL2", 4, PL2_RW);
    if (s->etm4.has_el2 && cpu_isar_feature(aa64_vh, cpu)) {
        define_trfcr(cpu, "TRFCR_EL12", 5, PL2_RW);
    }
    if (s->etm4.is_ete) {
        ete_define_registers(cpu);
        trbe_realize(&s->trbe, cpu, &s->etm4);
    }
    arm_register_el_change_hook(cpu, after_el_change, &s->etm4);
    vmstate_register(NULL, CPU(cpu)->cpu_index, &vmstate_trace_unit, s);
    return true;
}

void arm_add_trace_unit(ARMCPU *cpu, ARMTraceKind kind)
{
    ARMTraceUnit *s;

    if (kind == ARM_TRACE_NONE) {
        return;
    }
    cpu->trace_unit = s = g_new0(ARMTraceUnit, 1);
    s->etm4.cpu = CPU(cpu);
    s->etm4.cpu_ops = &cpu_ops;
    s->etm4.is_ete = kind == ARM_TRACE_ETE;
    if (s->etm4.is_ete) {
        qdev_init_gpio_out_named(DEVICE(cpu), &s->trbe.irq,
                                 "trbe-interrupt", 1);
    }
}

ETM4 *arm_trace_unit(ARMCPU *cpu)
{
    return cpu->trace_unit ? &cpu->trace_unit->etm4 : NULL;
}
