/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The Embedded Trace Extension (FEAT_ETE in the Arm ARM, Arm DDI 0487): Armv9's
 * trace unit, which sends to the CPU's own trace buffer. It has system
 * registers, whose encodings follow from the offsets in an ETMv4's page.
 */

#include "qemu/osdep.h"
#include "hw/coresight/component.h"
#include "engine-clients.h"
#include "internals.h"
#include "cpregs.h"

/* The fields of a register's offset that give its system register encoding */
FIELD(OFFSET, CRM, 2, 4)
FIELD(OFFSET, OPC2, 6, 3)
FIELD(OFFSET, CRN, 9, 3)

#define DEVARCH_ETE     0x47705a13
#define CPTR_EL2_TTA    BIT(20)     /* without HCR_EL2.E2H */

static const ETM4RegisterInfo management_registers[] = {
    { "TRCCLAIMSET", A_CLAIMSET, false, CORESIGHT_CLAIM_TAGS, 1, 4 },
    { "TRCCLAIMCLR", A_CLAIMCLR, false, CORESIGHT_CLAIM_TAGS, 1, 4 },
    { "TRCAUTHSTATUS", A_AUTHSTATUS, true, 0, 1, 4 },
    { "TRCDEVARCH", A_DEVARCH, true, 0, 1, 4 },
    { "TRCDEVID", A_DEVID, true, 0, 1, 4 },
    { }
};

static unsigned offset_of(const ARMCPRegInfo *ri)
{
    return ri->crn << R_OFFSET_CRN_SHIFT | ri->opc2 << R_OFFSET_OPC2_SHIFT |
           ri->crm << R_OFFSET_CRM_SHIFT;
}

static bool is_wide(const ARMCPRegInfo *ri)
{
    return ((const ETM4RegisterInfo *)ri->opaque)->size == 8;
}

static CPAccessResult ete_access(CPUARMState *env, const ARMCPRegInfo *ri,
                                 bool isread)
{
    uint64_t el2_trap = arm_hcr_el2_eff(env) & HCR_E2H ? R_CPACR_EL1_TTA_MASK
                                                       : CPTR_EL2_TTA;

    if (arm_current_el(env) == 1 &&
        FIELD_EX64(env->cp15.cpacr_el1, CPACR_EL1, TTA)) {
        return CP_ACCESS_TRAP_EL1;
    }
    if (arm_is_el2_enabled(env) && (env->cp15.cptr_el[2] & el2_trap)) {
        return CP_ACCESS_TRAP_EL2;
    }
    return CP_ACCESS_OK;
}

static uint64_t ete_read(CPUARMState *env, const ARMCPRegInfo *ri)
{
    ETM4 *unit = arm_trace_unit(env_archcpu(env));
    uint32_t low, high = 0;

    switch (offset_of(ri)) {
    case A_CLAIMSET:
        return CORESIGHT_CLAIM_TAGS;
    case A_CLAIMCLR:
        return unit->claim_tags;
    case A_AUTHSTATUS:
        return CORESIGHT_AUTHSTATUS;
    case A_DEVARCH:
        return DEVARCH_ETE;
    case A_DEVID:
        return 0;
    }

    pmu_branch_log_drain(env_cpu(env));
    etm4_read(unit, offset_of(ri), &low);
    if (is_wide(ri)) {
        etm4_read(unit, offset_of(ri) + 4, &high);
    }
    return deposit64(low, 32, 32, high);
}

static void ete_write(CPUARMState *env, const ARMCPRegInfo *ri, uint64_t value)
{
    ARMTraceUnit *s = env_archcpu(env)->trace_unit;

    switch (offset_of(ri)) {
    case A_CLAIMSET:
        s->etm4.claim_tags |= value & CORESIGHT_CLAIM_TAGS;
        return;
    case A_CLAIMCLR:
        s->etm4.claim_tags &= ~value;
        return;
    }

    etm4_write(&s->etm4, offset_of(ri), value);
    if (is_wide(ri)) {
        etm4_write(&s->etm4, offset_of(ri) + 4, value >> 32);
    }
    if (!s->etm4.running) {
        /* Don't leak this trace into a buffer that may be another task's. */
        trbe_drop_backlog(&s->trbe);
    }
}

static void define_registers(ARMCPU *cpu, const ETM4RegisterInfo *r)
{
    for (; r->name; r++) {
        for (unsigned i = 0; i < r->count; i++) {
            unsigned offset = r->offset + i * r->size;
            g_autofree char *name = r->count == 1 ? g_strdup(r->name) :
                g_strdup_printf("%s%u", r->name, r->first_number + i);
            ARMCPRegInfo reg = {
                .name = name, .state = ARM_CP_STATE_AA64, .opc0 = 2, .opc1 = 1,
                .crn = FIELD_EX32(offset, OFFSET, CRN),
                .crm = FIELD_EX32(offset, OFFSET, CRM),
                .opc2 = FIELD_EX32(offset, OFFSET, OPC2),
                .access = r->read_only ? PL1_R : PL1_RW,
                .accessfn = ete_access,
                .type = ARM_CP_NO_RAW | ARM_CP_IO, .opaque = (void *)r,
                .readfn = ete_read, .writefn = ete_write,
            };

            define_one_arm_cp_reg(cpu, &reg);
        }
    }
}

void ete_define_registers(ARMCPU *cpu)
{
    define_registers(cpu, etm4_registers);
    define_registers(cpu, management_registers);
}
