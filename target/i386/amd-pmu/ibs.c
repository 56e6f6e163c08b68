/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Instruction-Based Sampling: one unit for fetches and one for ops. Each counts
 * a period, describes the instruction that completes it, and interrupts through
 * an extended entry of the local APIC's vector table. See "Instruction-Based
 * Sampling" in the AMD64 Architecture Programmer's Manual, volume 2.
 *
 * Here an instruction is one fetch and one op.
 */

#include "qemu/osdep.h"
#include "hw/i386/apic.h"
#include "migration/vmstate.h"
#include "ibs.h"
#include "../trace.h"

#define MSR_IBS_FIRST   0xc0011030

#define LVT_OFFSET      0
#define LVT_OFFSET_VALID BIT(8)
#define LVT_MASKED      BIT(16)

#define PERIOD_UNIT     16
#define WHAT            "IBS samples"

static CPUState *cpu_of(const AMDIBS *ibs)
{
    return CPU(ibs->cpu);
}

static bool is_op(const IBSUnit *unit)
{
    return unit == &unit->ibs->op;
}

static uint64_t *control_of(const IBSUnit *unit)
{
    return &unit->ibs->regs[is_op(unit) ? IBS_OP_CTL : IBS_FETCH_CTL];
}

static uint64_t period_of(const IBSUnit *unit)
{
    uint64_t control = *control_of(unit);

    return is_op(unit)
        ? FIELD_EX64(control, OP_CTL, PERIOD_LOW) * PERIOD_UNIT +
          (control & R_OP_CTL_PERIOD_HIGH_MASK)
        : FIELD_EX64(control, FETCH_CTL, PERIOD) * PERIOD_UNIT;
}

static uint64_t valid_bit(const IBSUnit *unit)
{
    return is_op(unit) ? R_OP_CTL_VALID_MASK : R_FETCH_CTL_VALID_MASK;
}

static bool wants_l3_misses_only(const IBSUnit *unit)
{
    return *control_of(unit) & (is_op(unit) ? R_OP_CTL_L3_MISS_ONLY_MASK
                                            : R_FETCH_CTL_L3_MISS_ONLY_MASK);
}

static void select_events(IBSUnit *unit)
{
    uint64_t control = *control_of(unit);
    bool runs = period_of(unit) && !(control & valid_bit(unit)) &&
                (control & (is_op(unit) ? R_OP_CTL_ENABLE_MASK
                                        : R_FETCH_CTL_ENABLE_MASK));
    bool counts_cycles = is_op(unit) && !FIELD_EX64(control, OP_CTL, COUNT_OPS);

    pmu_counter_select(&unit->counter,
                       counts_cycles ? PMU_EVENT_CYCLES : PMU_EVENT_INSNS,
                       runs ? PMU_ALL_LEVELS : 0);
}

static void count_from(IBSUnit *unit, uint64_t count)
{
    AMDIBS *ibs = unit->ibs;
    uint64_t period = period_of(unit);

    select_events(unit);
    pmu_counter_write(&unit->counter, count);
    if (!pmu_counter_running(&unit->counter)) {
        return;
    }
    if (ibs->cpu->pmu_config.dither) {
        period = pmu_tag_dither(cpu_of(ibs), &ibs->draws, period);
    }
    pmu_counter_set_alarm(&unit->counter, period - MIN(count, period));
    if (wants_l3_misses_only(unit)) {
        pmu_tag_needs_model(cpu_of(ibs), PMU_ANY_REACHED(L1), WHAT);
    }
}

/*
 * Drop a sample inside an NMI handler. The handler takes longer than the
 * shortest periods, so if its return path could be sampled, nothing else would
 * ever run again.
 */
static bool is_rejected(const IBSUnit *unit, const PMUTag *tag)
{
    const PMUTaggedAccess *access = is_op(unit) ? pmu_tag_data(tag)
                                                : &tag->fetch;

    return (unit->ibs->cpu->env.hflags2 & HF2_NMI_MASK) ||
           (wants_l3_misses_only(unit) &&
            !(access && access->supplier == PMU_FROM_MEMORY));
}

static void period_ended(PMUCounter *counter, void *opaque)
{
    IBSUnit *unit = opaque;
    AMDIBS *ibs = unit->ibs;
    const PMUTag *tag = pmu_tag(cpu_of(ibs));

    if (is_rejected(unit, tag)) {
        count_from(unit, 0);
        return;
    }
    if (is_op(unit)) {
        ibs_describe_op(ibs->regs, tag);
    } else {
        ibs_describe_fetch(ibs->regs, tag);
    }
    *control_of(unit) |= valid_bit(unit);
    count_from(unit, is_op(unit) ? 0 : period_of(unit));
    trace_amd_ibs_sample(cpu_of(ibs)->cpu_index, is_op(unit), tag->pc);
    pmu_wire_send(&ibs->wire);
}

static void deliver_interrupt(CPUState *cs, bool level)
{
    X86CPU *cpu = X86_CPU(cs);

    if (level && cpu->apic_state) {
        AMDIBS *ibs = AMD_PMU(cpu->emulated_pmu)->ibs;

        apic_deliver_extended(cpu->apic_state, ibs->lvt[LVT_OFFSET]);
    }
}

/*
 * Dithering may lengthen a period, but a driver must not see a count beyond it.
 */
static uint64_t count_of(const IBSUnit *unit)
{
    uint64_t count = pmu_counter_read(&unit->counter);

    return pmu_counter_running(&unit->counter)
           ? MIN(count, period_of(unit) - 1) : count;
}

bool amd_ibs_read(AMDIBS *ibs, uint32_t msr, uint64_t *value)
{
    uint32_t reg = msr - MSR_IBS_FIRST;

    if (!ibs || reg >= IBS_REGISTERS) {
        return false;
    }
    *value = ibs->regs[reg];
    switch (reg) {
    case IBS_FETCH_CTL:
        *value = FIELD_DP64(*value, FETCH_CTL, COUNT,
                            count_of(&ibs->fetch) / PERIOD_UNIT);
        break;
    case IBS_OP_CTL:
        *value = FIELD_DP64(*value, OP_CTL, COUNT, count_of(&ibs->op));
        break;
    case IBS_CONTROL:
        *value = LVT_OFFSET_VALID | LVT_OFFSET;
        break;
    /*
     * A read of these registers is the only sign that the driver needs the
     * model.
     */
    case IBS_FETCH_PHYSICAL:
    case IBS_OP_DATA3:
        pmu_tag_needs_model(cpu_of(ibs), PMU_ANY_REACHED(L1), WHAT);
        break;
    case IBS_BRANCH_TARGET:
        pmu_tag_needs_model(cpu_of(ibs), PMU_EVENT_BRANCH_MISSES, WHAT);
        break;
    }
    return true;
}

bool amd_ibs_write(AMDIBS *ibs, uint32_t msr, uint64_t value)
{
    uint32_t reg = msr - MSR_IBS_FIRST;

    if (!ibs || reg >= IBS_REGISTERS) {
        return false;
    }
    ibs->regs[reg] = value;
    if (reg == IBS_FETCH_CTL) {
        ibs->regs[reg] &= FETCH_CTL_WRITABLE;
        count_from(&ibs->fetch,
                   FIELD_EX64(value, FETCH_CTL, COUNT) * PERIOD_UNIT);
    } else if (reg == IBS_OP_CTL) {
        ibs->regs[reg] &= OP_CTL_WRITABLE;
        count_from(&ibs->op, FIELD_EX64(value, OP_CTL, COUNT));
    }
    return true;
}

uint32_t *amd_ibs_find_lvt(X86PMU *x86, int index)
{
    AMDIBS *ibs = AMD_PMU(x86)->ibs;
    unsigned n = index - APIC_EXTENDED_LVT;

    return ibs && n < IBS_LVTS ? &ibs->lvt[n] : NULL;
}

void amd_ibs_reset(AMDIBS *ibs)
{
    memset(ibs->regs, 0, sizeof(ibs->regs));
    for (int n = 0; n < IBS_LVTS; n++) {
        ibs->lvt[n] = LVT_MASKED;
    }
    ibs->draws = 0;
    count_from(&ibs->fetch, 0);
    count_from(&ibs->op, 0);
    pmu_wire_set(&ibs->wire, false);
}

void amd_ibs_query(AMDIBS *ibs, PmuInfo *info)
{
    pmu_info_add_counter(info, "IBS_FETCH", ibs->regs[IBS_FETCH_CTL],
                         count_of(&ibs->fetch),
                         pmu_counter_running(&ibs->fetch.counter));
    pmu_info_add_counter(info, "IBS_OP", ibs->regs[IBS_OP_CTL],
                         count_of(&ibs->op),
                         pmu_counter_running(&ibs->op.counter));
}

static int ibs_post_load(void *opaque, int version_id)
{
    AMDIBS *ibs = opaque;

    select_events(&ibs->fetch);
    select_events(&ibs->op);
    return 0;
}

static const VMStateDescription vmstate_ibs = {
    .name = "amd-ibs",
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = ibs_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64_ARRAY(regs, AMDIBS, IBS_REGISTERS),
        VMSTATE_UINT32_ARRAY(lvt, AMDIBS, IBS_LVTS),
        VMSTATE_PMU_COUNTER(fetch.counter, AMDIBS),
        VMSTATE_PMU_COUNTER(op.counter, AMDIBS),
        VMSTATE_UINT64(draws, AMDIBS),
        VMSTATE_STRUCT(wire, AMDIBS, 0, vmstate_pmu_wire, PMUWire),
        VMSTATE_END_OF_LIST()
    },
};

static void init_unit(AMDIBS *ibs, IBSUnit *unit)
{
    unit->ibs = ibs;
    pmu_counter_init(&unit->counter, cpu_of(ibs), period_ended, unit);
    unit->counter.tags = true;
}

AMDIBS *amd_ibs_new(X86CPU *cpu)
{
    AMDIBS *ibs = g_new0(AMDIBS, 1);

    ibs->cpu = cpu;
    init_unit(ibs, &ibs->fetch);
    init_unit(ibs, &ibs->op);
    pmu_wire_init(&ibs->wire, CPU(cpu), deliver_interrupt);
    vmstate_register(NULL, cpu->apic_id, &vmstate_ibs, ibs);
    return ibs;
}

void amd_ibs_free(AMDIBS *ibs)
{
    vmstate_unregister(NULL, &vmstate_ibs, ibs);
    g_free(ibs);
}
