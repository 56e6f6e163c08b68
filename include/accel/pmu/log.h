/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The layout of the logs that translated code appends to: those of accesses and
 * of branches, which feed the model, and the journal's.
 */

#ifndef ACCEL_PMU_LOG_H
#define ACCEL_PMU_LOG_H

#include "accel/pmu/engine.h"
#include "qemu/units.h"

typedef enum { PMU_ACCESS_LOG, PMU_BRANCH_LOG, PMU_MODEL_LOGS } PMUModelLog;

/*
 * A log's buffer is twice this large and aligned to its size, so that one bit
 * of the write pointer tells that the log is full. That bit is tested only as a
 * block starts, so the second half takes the records of the last block.
 */
#define PMU_LOG_BYTES (32 * KiB)

static inline bool pmu_log_is_full(const void *next)
{
    return (uintptr_t)next & PMU_LOG_BYTES;
}

/* Returns an empty log, for qemu_vfree(). */
void *pmu_log_new_buffer(void);

#endif
