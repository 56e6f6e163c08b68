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

static void run_delay(PMUDelay *delay)
{
    pmu_counter_select(&delay->cycles, PMU_EVENT_RUN_CYCLES, PMU_ALL_LEVELS);
}

static void cancel_delay(PMUDelay *delay)
{
    pmu_counter_cancel_alarm(&delay->cycles);
    pmu_counter_select(&delay->cycles, 0, 0);
}

static void delay_elapsed(PMUCounter *cycles, void *opaque)
{
    PMUEngine *e = opaque;

    cancel_delay(&e->interrupt.delay);
    drive(e, true);
}

/* An interrupt that is on its way already stands for this one too. */
static void raise_after(PMUEngine *e, uint64_t cycles)
{
    PMUDelay *delay = &e->interrupt.delay;

    if (pmu_counter_running(&delay->cycles)) {
        return;
    }
    if (cycles) {
        run_delay(delay);
        pmu_counter_set_alarm(&delay->cycles, cycles);
    } else {
        drive(e, true);
    }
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
    raise_after(cpu->pmu.engine, skid + pmu_fault(PMU_FAULT_IRQ_LATENCY));
}

void pmu_interrupt_set(CPUState *cpu, bool level)
{
    PMUInterrupt *interrupt = &cpu->pmu.engine->interrupt;
    bool rises = level && !interrupt->wanted;

    interrupt->wanted = level;
    if (rises) {
        pmu_interrupt_send(cpu);
    } else if (!level) {
        cancel_delay(&interrupt->delay);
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
    pmu_counter_init(&e->interrupt.delay.cycles, e->cpu, delay_elapsed, e);
    /* No cycle passes in a halted vCPU. */
    e->interrupt.delay.cycles.alarm_at_halt = true;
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

    if (e->interrupt.delay.cycles.alarm_set) {
        run_delay(&e->interrupt.delay);
    }
    if (!e->interrupt.fn) {
        e->interrupt.asserted = false;
        cancel_delay(&e->interrupt.delay);
    }
    pmu_interrupt_follow_faults(e);
    return 0;
}

static const VMStateDescription vmstate_pmu_delay = {
    .name = "pmu-delay",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_PMU_COUNTER(cycles, PMUDelay),
        VMSTATE_END_OF_LIST()
    },
};

const VMStateDescription vmstate_pmu_interrupt = {
    .name = "pmu-interrupt",
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = interrupt_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_BOOL(wanted, PMUInterrupt),
        VMSTATE_BOOL(asserted, PMUInterrupt),
        VMSTATE_STRUCT(delay, PMUInterrupt, 0, vmstate_pmu_delay, PMUDelay),
        VMSTATE_PMU_COUNTER(spurious_clock, PMUInterrupt),
        VMSTATE_END_OF_LIST()
    },
};
