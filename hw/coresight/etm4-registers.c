/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The trace unit's registers (Arm IHI 0064 for ETMv4.4, the Arm ARM for ETE).
 *
 * A register with no writable bit belongs to a feature that the ID registers
 * report as absent. It exists because Linux writes it regardless.
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "hw/core/cpu.h"
#include "etm4-internal.h"

REG32(TRCSTATR, 0x00c)
    FIELD(TRCSTATR, IDLE, 0, 1)
    FIELD(TRCSTATR, PMSTABLE, 1, 1)
REG32(TRCRSR, 0x028)
REG32(TRCIDR0, 0x1e0)
    FIELD(TRCIDR0, TRCBB, 5, 1)
    FIELD(TRCIDR0, TRCCCI, 7, 1)
    FIELD(TRCIDR0, RETSTACK, 9, 1)
    FIELD(TRCIDR0, TSSIZE, 24, 5)
    FIELD(TRCIDR0, COMMOPT, 29, 1)
REG32(TRCIDR1, 0x1e4)
REG32(TRCIDR2, 0x1e8)
    FIELD(TRCIDR2, IASIZE, 0, 5)
    FIELD(TRCIDR2, CIDSIZE, 5, 5)
    FIELD(TRCIDR2, VMIDSIZE, 10, 5)
    FIELD(TRCIDR2, CCSIZE, 25, 4)
    FIELD(TRCIDR2, VMIDOPT, 29, 2)
REG32(TRCIDR3, 0x1ec)
    FIELD(TRCIDR3, CCITMIN, 0, 12)
    FIELD(TRCIDR3, EXLEVEL_NS, 20, 3)
REG32(TRCIDR4, 0x1f0)
    FIELD(TRCIDR4, NUMACPAIRS, 0, 4)
    FIELD(TRCIDR4, NUMRSPAIR, 16, 4)
    FIELD(TRCIDR4, NUMCIDC, 24, 4)
    FIELD(TRCIDR4, NUMVMIDC, 28, 4)
REG32(TRCIDR5, 0x1f4)
    FIELD(TRCIDR5, TRACEIDSIZE, 16, 6)
    FIELD(TRCIDR5, NUMSEQSTATE, 25, 3)
    FIELD(TRCIDR5, NUMCNTR, 28, 3)
REG32(TRCOSLAR, 0x300)
REG32(TRCOSLSR, 0x304)
    FIELD(TRCOSLSR, OSLK, 1, 1)
    FIELD(TRCOSLSR, OWN_LOCK, 3, 1)
    FIELD(TRCOSLSR, CPU_LOCK, 4, 1)
REG32(TRCPDCR, 0x310)
    FIELD(TRCPDCR, PU, 3, 1)
REG32(TRCPDSR, 0x314)
    FIELD(TRCPDSR, POWER, 0, 1)
    FIELD(TRCPDSR, OSLK, 5, 1)

#define IDR0_RES1           1
#define IDR1_ARM_ETM_4_4    0x4100f440
#define IDR1_ARM_ETE        0x4100fff0
#define VMID_IS_CONTEXTIDR  2
#define LEAST_CYCLE_BITS    12
#define EVENT_BITS          0x9f
#define TWO_EVENTS          (EVENT_BITS | EVENT_BITS << 8)
#define SELECTOR_BITS       0x1fffff
#define PAIR_BITS           (SELECTOR_BITS | R_TRCRSCTLR_PAIRINV_MASK)
#define IGNORED_ID_BYTES    0x0f0f

#define RO(name, offset, n)         { name, offset, true, 0, n, 4 }
#define RW(name, offset, mask)      { name, offset, false, mask, 1, 4 }

const ETM4RegisterInfo etm4_registers[] = {
    RW("TRCPRGCTLR", A_TRCPRGCTLR, R_TRCPRGCTLR_EN_MASK),
    RO("TRCSTATR", A_TRCSTATR, 1),
    RW("TRCCONFIGR", A_TRCCONFIGR,
       R_TRCCONFIGR_BB_MASK | R_TRCCONFIGR_CCI_MASK | R_TRCCONFIGR_CID_MASK |
       R_TRCCONFIGR_VMID_MASK | R_TRCCONFIGR_TS_MASK | R_TRCCONFIGR_RS_MASK |
       R_TRCCONFIGR_VMIDOPT_MASK),
    RW("TRCAUXCTLR", 0x018, 0),
    RW("TRCEVENTCTL0R", A_TRCEVENTCTL0R, EVENT_BITS),
    RW("TRCEVENTCTL1R", A_TRCEVENTCTL1R, R_TRCEVENTCTL1R_INSTEN_MASK),
    RW("TRCRSR", A_TRCRSR, 0),
    RW("TRCTSCTLR", A_TRCTSCTLR, EVENT_BITS),
    RW("TRCSYNCPR", A_TRCSYNCPR, 0x1f),
    RW("TRCCCCTLR", A_TRCCCCTLR, R_TRCCCCTLR_THRESHOLD_MASK),
    RW("TRCBBCTLR", A_TRCBBCTLR,
       R_TRCBBCTLR_RANGE_MASK | R_TRCBBCTLR_INCLUDE_MASK),
    RW("TRCTRACEIDR", A_TRCTRACEIDR, 0x7f),
    RW("TRCVICTLR", A_TRCVICTLR,
       EVENT_BITS | R_TRCVICTLR_SSSTATUS_MASK | R_TRCVICTLR_EXLEVEL_NS_MASK),
    RW("TRCVIIECTLR", A_TRCVIIECTLR,
       R_TRCVIIECTLR_INCLUDE_MASK | R_TRCVIIECTLR_EXCLUDE_MASK),
    RW("TRCVISSCTLR", A_TRCVISSCTLR,
       R_TRCVISSCTLR_START_MASK | R_TRCVISSCTLR_STOP_MASK),
    { "TRCSEQEVR", A_TRCSEQEVR, false, TWO_EVENTS, ETM4_STATES - 1, 4 },
    RW("TRCSEQRSTEVR", A_TRCSEQRSTEVR, EVENT_BITS),
    RW("TRCSEQSTR", A_TRCSEQSTR, R_TRCSEQSTR_STATE_MASK),
    { "TRCCNTRLDVR", A_TRCCNTRLDVR, false, 0xffff, ETM4_COUNTERS, 4 },
    RW("TRCCNTCTLR0", A_TRCCNTCTLR, TWO_EVENTS | R_TRCCNTCTLR_RLDSELF_MASK),
    RW("TRCCNTCTLR1", A_TRCCNTCTLR + 4,
       TWO_EVENTS | R_TRCCNTCTLR_RLDSELF_MASK | R_TRCCNTCTLR_CNTCHAIN_MASK),
    { "TRCCNTVR", A_TRCCNTVR, false, 0xffff, ETM4_COUNTERS, 4 },
    { "TRCIDR", 0x180, true, 0, 6, 4, .first_number = 8 },
    RW("TRCIMSPEC0", 0x1c0, 0),
    RO("TRCIDR", A_TRCIDR0, 8),
    RW("TRCRSCTLR2", A_TRCRSCTLR + 8, PAIR_BITS),
    RW("TRCRSCTLR3", A_TRCRSCTLR + 12, SELECTOR_BITS),
    RW("TRCRSCTLR4", A_TRCRSCTLR + 16, PAIR_BITS),
    RW("TRCRSCTLR5", A_TRCRSCTLR + 20, SELECTOR_BITS),
    RW("TRCRSCTLR6", A_TRCRSCTLR + 24, PAIR_BITS),
    RW("TRCRSCTLR7", A_TRCRSCTLR + 28, SELECTOR_BITS),
    RO("TRCOSLSR", A_TRCOSLSR, 1),
    { "TRCACVR", A_TRCACVR, false, UINT32_MAX, ETM4_COMPARATORS, 8 },
    { "TRCACATR", A_TRCACATR, false,
      R_TRCACATR_NEEDS_CID_MASK | R_TRCACATR_NEEDS_VMID_MASK |
      R_TRCACATR_CONTEXT_MASK | R_TRCACATR_EXLEVEL_NS_MASK,
      ETM4_COMPARATORS, 8 },
    { "TRCCIDCVR", A_TRCCIDCVR, false, UINT32_MAX, ETM4_ID_COMPARATORS, 8 },
    { "TRCVMIDCVR", A_TRCVMIDCVR, false, UINT32_MAX, ETM4_ID_COMPARATORS, 8 },
    RW("TRCCIDCCTLR0", A_TRCCIDCCTLR, IGNORED_ID_BYTES),
    RW("TRCVMIDCCTLR0", A_TRCVMIDCCTLR, IGNORED_ID_BYTES),
    { }
};

static const ETM4RegisterInfo *find_register(unsigned offset)
{
    for (const ETM4RegisterInfo *r = etm4_registers; r->name; r++) {
        if (offset - r->offset < r->count * r->size) {
            return r;
        }
    }
    return NULL;
}

uint8_t etm4_trace_id(const ETM4 *t)
{
    return t->regs[R_TRCTRACEIDR] & 0x7f;
}

static uint32_t read_register(const ETM4 *t, unsigned offset)
{
    switch (offset) {
    case A_TRCSTATR:
        return t->running ? 0 : R_TRCSTATR_IDLE_MASK | R_TRCSTATR_PMSTABLE_MASK;
    case A_TRCIDR0:
        return IDR0_RES1 | R_TRCIDR0_TRCBB_MASK | R_TRCIDR0_TRCCCI_MASK |
               R_TRCIDR0_RETSTACK_MASK | 8 << R_TRCIDR0_TSSIZE_SHIFT |
               R_TRCIDR0_COMMOPT_MASK;
    case A_TRCIDR1:
        return t->is_ete ? IDR1_ARM_ETE : IDR1_ARM_ETM_4_4;
    case A_TRCIDR2:
        return 8 << R_TRCIDR2_IASIZE_SHIFT | 4 << R_TRCIDR2_CIDSIZE_SHIFT |
               4 << R_TRCIDR2_VMIDSIZE_SHIFT |
               (ETM4_CYCLE_BITS - LEAST_CYCLE_BITS) << R_TRCIDR2_CCSIZE_SHIFT |
               VMID_IS_CONTEXTIDR << R_TRCIDR2_VMIDOPT_SHIFT;
    case A_TRCIDR3:
        return 1 << R_TRCIDR3_CCITMIN_SHIFT |
               (t->has_el2 ? 7 : 3) << R_TRCIDR3_EXLEVEL_NS_SHIFT;
    case A_TRCIDR4:
        return ETM4_ADDRESS_RANGES << R_TRCIDR4_NUMACPAIRS_SHIFT |
               (ETM4_SELECTORS / 2 - 1) << R_TRCIDR4_NUMRSPAIR_SHIFT |
               ETM4_ID_COMPARATORS << R_TRCIDR4_NUMCIDC_SHIFT |
               ETM4_ID_COMPARATORS << R_TRCIDR4_NUMVMIDC_SHIFT;
    case A_TRCIDR5:
        return 7 << R_TRCIDR5_TRACEIDSIZE_SHIFT |
               ETM4_STATES << R_TRCIDR5_NUMSEQSTATE_SHIFT |
               ETM4_COUNTERS << R_TRCIDR5_NUMCNTR_SHIFT;
    case A_TRCOSLSR:
        return (t->is_ete ? R_TRCOSLSR_CPU_LOCK_MASK
                          : R_TRCOSLSR_OWN_LOCK_MASK) |
               t->os_locked << R_TRCOSLSR_OSLK_SHIFT;
    case A_TRCPDSR:
        return R_TRCPDSR_POWER_MASK | t->os_locked << R_TRCPDSR_OSLK_SHIFT;
    default:
        return offset < ETM4_REGISTERS_SIZE ? t->regs[offset / 4] : 0;
    }
}

bool etm4_read(ETM4 *t, unsigned offset, uint32_t *value)
{
    *value = read_register(t, offset);
    return offset == A_TRCPDCR || offset == A_TRCPDSR || find_register(offset);
}

static void apply_enable_work(CPUState *cpu, run_on_cpu_data data)
{
    etm4_apply_enable(data.host_ptr);
}

/* A write from another CPU takes effect later. The driver polls TRCSTATR. */
static void request_enable(ETM4 *t)
{
    if (current_cpu == t->cpu) {
        etm4_apply_enable(t);
    } else {
        async_run_on_cpu(t->cpu, apply_enable_work, RUN_ON_CPU_HOST_PTR(t));
    }
}

void etm4_set_os_lock(ETM4 *t, bool locked)
{
    if (locked != t->os_locked) {
        t->os_locked = locked;
        request_enable(t);
    }
}

bool etm4_write(ETM4 *t, unsigned offset, uint32_t value)
{
    const ETM4RegisterInfo *r = find_register(offset);

    if (offset == A_TRCOSLAR) {
        etm4_set_os_lock(t, value & 1);
    } else if (offset == A_TRCPDCR) {
        t->regs[R_TRCPDCR] = value & R_TRCPDCR_PU_MASK;
    } else if (!r || r->read_only) {
        return false;
    } else if (offset == A_TRCPRGCTLR) {
        if (t->regs[R_TRCPRGCTLR] != (value & r->writable)) {
            t->regs[R_TRCPRGCTLR] = value & r->writable;
            request_enable(t);
        }
    } else if (t->running) {
        qemu_log_mask(LOG_GUEST_ERROR,
                      "etm4: %s of CPU %d written while the unit isn't idle\n",
                      r->name, t->cpu->cpu_index);
    } else if (r->writable) {
        t->regs[offset / 4] = value & r->writable;
    }
    return true;
}
