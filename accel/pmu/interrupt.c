/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A PMU's overflow interrupt, and the injected faults that delay, lose or
 * invent one.
 */

#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "internal.h"
#include "trace.h"

static CPUState *cpu_of(const PMUWire *wire)
{
    return wire->delay.engine->cpu;
}

static void drive_wire(PMUWire *wire, bool level)
{
    BQL_LOCK_GUARD();
    wire->asserted = level;
    wire->fn(cpu_of(wire), level);
}

static void run_delay(PMUCounter *delay)
{
    pmu_counter_select(delay, PMU_EVENT_RUN_CYCLES, PMU_ALL_LEVELS);
}

static void cancel_delay(PMUCounter *delay)
{
    pmu_counter_cancel_alarm(delay);
    pmu_counter_select(delay, 0, 0);
}

static void delay_elapsed(PMUCounter *cycles, void *opaque)
{
    PMUWire *wire = opaque;

    cancel_delay(&wire->delay);
    drive_wire(wire, true);
}

void pmu_wire_init(PMUWire *wire, CPUState *cpu, PMUInterruptFn *fn)
{
    *wire = (PMUWire) { fn };
    pmu_counter_init(&wire->delay, cpu, delay_elapsed, wire);
    /* No cycle passes in a halted vCPU, so a halt must end the delay. */
    wire->delay.alarm_at_halt = true;
}

/* If an earlier interrupt is still delayed, this one merges with it. */
static void raise_after(PMUWire *wire, uint64_t cycles)
{
    if (pmu_counter_running(&wire->delay)) {
        return;
    }
    if (cycles) {
        run_delay(&wire->delay);
        pmu_counter_set_alarm(&wire->delay, cycles);
    } else {
        drive_wire(wire, true);
    }
}

void pmu_wire_send(PMUWire *wire)
{
    CPUState *cpu = cpu_of(wire);
    uint32_t loss = pmu_fault(PMU_FAULT_IRQ_LOSS);
    uint64_t skid = pmu_fault(PMU_FAULT_SKID);

    if (cpu == current_cpu) {
        pmu_pace_note_overflow(cpu->pmu.engine);
    }
    if (loss && pmu_fault_draw(cpu, PMU_FAULT_IRQ_LOSS, 100) < loss) {
        trace_pmu_interrupt_lost(cpu->cpu_index);
        return;
    }
    if (skid) {
        skid = pmu_fault_draw(cpu, PMU_FAULT_SKID, skid + 1);
    }
    raise_after(wire, skid + pmu_fault(PMU_FAULT_IRQ_LATENCY));
}

void pmu_wire_set(PMUWire *wire, bool level)
{
    bool rises = level && !wire->wanted;

    wire->wanted = level;
    if (rises) {
        pmu_wire_send(wire);
    } else if (!level) {
        cancel_delay(&wire->delay);
        if (wire->asserted) {
            drive_wire(wire, false);
        }
    }
}

void pmu_interrupt_send(CPUState *cpu)
{
    pmu_wire_send(&cpu->pmu.engine->interrupt.wire);
}

void pmu_interrupt_set(CPUState *cpu, bool level)
{
    pmu_wire_set(&cpu->pmu.engine->interrupt.wire, level);
}

void pmu_interrupt_follow_faults(PMUEngine *e)
{
    PMUCounter *clock = &e->interrupt.spurious_clock;
    bool on = e->interrupt.wire.fn && pmu_fault(PMU_FAULT_IRQ_SPURIOUS);

    /*
     * Count user mode only, since the kernel's instructions vary between runs.
     */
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
        drive_wire(&e->interrupt.wire, true);
    }
}

void pmu_interrupt_init(PMUEngine *e)
{
    pmu_wire_init(&e->interrupt.wire, e->cpu, NULL);
    pmu_counter_init(&e->interrupt.spurious_clock, e->cpu, invent_interrupt, e);
}

void pmu_interrupt_connect(CPUState *cpu, PMUInterruptFn *fn)
{
    cpu->pmu.engine->interrupt.wire.fn = fn;
    pmu_interrupt_follow_faults(cpu->pmu.engine);
}

static int wire_post_load(void *opaque, int version_id)
{
    PMUWire *wire = opaque;

    if (wire->delay.alarm_set) {
        run_delay(&wire->delay);
    }
    if (!wire->fn) {
        wire->asserted = false;
        cancel_delay(&wire->delay);
    }
    return 0;
}

static int interrupt_post_load(void *opaque, int version_id)
{
    pmu_interrupt_follow_faults(container_of(opaque, PMUEngine, interrupt));
    return 0;
}

const VMStateDescription vmstate_pmu_wire = {
    .name = "pmu-wire",
    .version_id = 1,
    .post_load = wire_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_BOOL(wanted, PMUWire),
        VMSTATE_BOOL(asserted, PMUWire),
        VMSTATE_PMU_COUNTER(delay, PMUWire),
        VMSTATE_END_OF_LIST()
    },
};

const VMStateDescription vmstate_pmu_interrupt = {
    .name = "pmu-interrupt",
    .version_id = 1,
    .post_load = interrupt_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT(wire, PMUInterrupt, 0, vmstate_pmu_wire, PMUWire),
        VMSTATE_PMU_COUNTER(spurious_clock, PMUInterrupt),
        VMSTATE_END_OF_LIST()
    },
};
