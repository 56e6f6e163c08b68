/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A delay in guest cycles.
 */

#include "qemu/osdep.h"
#include "migration/vmstate.h"
#include "delay.h"

static void elapsed(PMUCounter *cycles, void *opaque)
{
    PMUDelay *delay = opaque;

    pmu_delay_cancel(delay);
    delay->fn(delay->opaque);
}

void pmu_delay_init(PMUDelay *delay, CPUState *cpu,
                    void (*fn)(void *opaque), void *opaque)
{
    pmu_counter_init(&delay->cycles, cpu, elapsed, delay);
    delay->cycles.alarm_at_halt = true;
    delay->fn = fn;
    delay->opaque = opaque;
}

void pmu_delay_start(PMUDelay *delay, uint64_t cycles)
{
    if (pmu_counter_running(&delay->cycles)) {
        return;
    }
    if (cycles) {
        pmu_counter_select(&delay->cycles, PMU_EVENT_RUN_CYCLES,
                           PMU_ALL_LEVELS);
        pmu_counter_set_alarm(&delay->cycles, cycles);
    } else {
        delay->fn(delay->opaque);
    }
}

void pmu_delay_cancel(PMUDelay *delay)
{
    pmu_counter_cancel_alarm(&delay->cycles);
    pmu_counter_select(&delay->cycles, 0, 0);
}

static int delay_post_load(void *opaque, int version_id)
{
    PMUDelay *delay = opaque;

    if (delay->cycles.alarm_set) {
        pmu_counter_select(&delay->cycles, PMU_EVENT_RUN_CYCLES,
                           PMU_ALL_LEVELS);
    }
    return 0;
}

const VMStateDescription vmstate_pmu_delay = {
    .name = "pmu-delay",
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = delay_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_PMU_COUNTER(cycles, PMUDelay),
        VMSTATE_END_OF_LIST()
    },
};
