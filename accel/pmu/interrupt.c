/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A core PMU's interrupt, and the faults that befall it.
 */

#include "qemu/osdep.h"
#include "migration/vmstate.h"
#include "qemu/main-loop.h"
#include "internal.h"
#include "trace.h"

static void drive(PMUEngine *e, bool level)
{
    BQL_LOCK_GUARD();
    e->interrupt.asserted = level;
    e->interrupt.fn(e->cpu, level);
}

static void arrive(void *opaque)
{
    drive(opaque, true);
}

void pmu_interrupt_send(CPUState *cpu)
{
    uint32_t loss = pmu_fault(PMU_FAULT_IRQ_LOSS);
    uint64_t skid = pmu_fault(PMU_FAULT_SKID);

    if (loss && pmu_fault_draw(cpu, PMU_FAULT_IRQ_LOSS, 100) < loss) {
        trace_pmu_interrupt_lost(cpu->cpu_index);
        return;
    }
    if (skid) {
        skid = pmu_fault_draw(cpu, PMU_FAULT_SKID, skid + 1);
    }
    pmu_delay_start(&cpu->pmu.engine->interrupt.delay,
                    skid + pmu_fault(PMU_FAULT_IRQ_LATENCY));
}

void pmu_interrupt_set(CPUState *cpu, bool level)
{
    PMUInterrupt *interrupt = &cpu->pmu.engine->interrupt;
    bool rises = level && !interrupt->wanted;

    interrupt->wanted = level;
    if (rises) {
        pmu_interrupt_send(cpu);
    } else if (!level) {
        pmu_delay_cancel(&interrupt->delay);
        if (interrupt->asserted) {
            drive(cpu->pmu.engine, false);
        }
    }
}

void pmu_interrupt_follow_faults(PMUEngine *e)
{
    PMUCounter *clock = &e->interrupt.spurious_clock;
    bool on = e->interrupt.fn && pmu_fault(PMU_FAULT_IRQ_SPURIOUS);

    /* Only programs' instructions repeat from run to run. */
    pmu_counter_select(clock, on ? PMU_EVENT_INSNS : 0, e->target->user_levels);
    if (on && !clock->alarm_set) {
        pmu_counter_set_alarm(clock, pmu_fault_draw_gap(
                                  e->cpu, PMU_FAULT_IRQ_SPURIOUS));
    }
}

static void invent_interrupt(PMUCounter *clock, void *opaque)
{
    PMUEngine *e = opaque;

    pmu_interrupt_follow_faults(e);
    if (pmu_counter_running(clock)) {
        trace_pmu_interrupt_spurious(e->cpu->cpu_index);
        drive(e, true);
    }
}

void pmu_interrupt_init(PMUEngine *e)
{
    pmu_delay_init(&e->interrupt.delay, e->cpu, arrive, e);
    pmu_counter_init(&e->interrupt.spurious_clock, e->cpu, invent_interrupt, e);
}

void pmu_interrupt_connect(CPUState *cpu, PMUInterruptFn *fn)
{
    cpu->pmu.engine->interrupt.fn = fn;
    pmu_interrupt_follow_faults(cpu->pmu.engine);
}

static int interrupt_post_load(void *opaque, int version_id)
{
    PMUEngine *e = container_of(opaque, PMUEngine, interrupt);

    if (!e->interrupt.fn) {
        e->interrupt.asserted = false;
        pmu_delay_cancel(&e->interrupt.delay);
    }
    pmu_interrupt_follow_faults(e);
    return 0;
}

const VMStateDescription vmstate_pmu_interrupt = {
    .name = "pmu-interrupt",
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = interrupt_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_BOOL(wanted, PMUInterrupt),
        VMSTATE_BOOL(asserted, PMUInterrupt),
        VMSTATE_PMU_DELAY(delay, PMUInterrupt),
        VMSTATE_PMU_COUNTER(spurious_clock, PMUInterrupt),
        VMSTATE_END_OF_LIST()
    },
};
