/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The branch log: translated code appends a record per branch to a per-vCPU
 * buffer of fixed size, which a consumer receives in batches. A CPU has one
 * consumer at a time. The rules of engine.h on threads apply.
 */

#ifndef ACCEL_PMU_BRANCH_LOG_H
#define ACCEL_PMU_BRANCH_LOG_H

#include "accel/pmu/engine.h"

/* Its kind is a PMUSource, or PMU_NOT_A_BRANCH. */
typedef struct qemu_pmu_branch PMUBranch;

/* Logged but never counted, such as Arm's ISB. */
#define PMU_NOT_A_BRANCH ((PMUSource)QEMU_PMU_NO_BRANCH)

/* Receives @n records, oldest first, on the vCPU's thread. */
typedef void PMUBranchFn(const PMUBranch *branches, size_t n, void *opaque);

/*
 * Send the branches from the next block on to @consumer, or with NULL stop.
 * The previous consumer first gets what is left. This is cheap.
 */
void pmu_branch_log_select(CPUState *cpu, PMUBranchFn *consumer, void *opaque);

/*
 * Deliver what has been logged. The engine does so when the buffer is full
 * and whenever the vCPU leaves the execution loop, so the log is empty while
 * a vCPU is halted or stopped. A consumer calls this before it changes its
 * configuration or records something that isn't a branch, like an exception.
 * From inside the consumer this does nothing.
 */
void pmu_branch_log_drain(CPUState *cpu);

#endif
