/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A delay in guest cycles, to model the latency of an overflow interrupt.
 */

#ifndef ACCEL_PMU_DELAY_H
#define ACCEL_PMU_DELAY_H

#include "accel/pmu/engine.h"

typedef struct PMUDelay {
    PMUCounter cycles;
    void (*fn)(void *opaque);
    void *opaque;
} PMUDelay;

void pmu_delay_init(PMUDelay *delay, CPUState *cpu,
                    void (*fn)(void *opaque), void *opaque);

/*
 * Call the function after @cycles cycles at any level, or when the vCPU
 * halts, as no cycle passes then. With 0, call it now. A delay that is under
 * way goes on, and stands for this one too.
 */
void pmu_delay_start(PMUDelay *delay, uint64_t cycles);
void pmu_delay_cancel(PMUDelay *delay);

extern const VMStateDescription vmstate_pmu_delay;

#define VMSTATE_PMU_DELAY(_field, _state) \
    VMSTATE_STRUCT(_field, _state, 0, vmstate_pmu_delay, PMUDelay)

#endif
