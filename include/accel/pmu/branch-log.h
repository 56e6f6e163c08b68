/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The branch log: translated code appends a record per branch to a per-vCPU
 * buffer of fixed size, which a consumer receives in batches.
 */

#ifndef ACCEL_PMU_BRANCH_LOG_H
#define ACCEL_PMU_BRANCH_LOG_H

#include "accel/pmu/engine.h"

typedef struct PMUBranch {
    uint64_t from;      /* the branch instruction's first byte */
    uint64_t to;        /* the next instruction to run */
    uint8_t source;     /* a PMUSource, or PMU_NOT_A_BRANCH */
    uint8_t level;      /* at which the branch ran */
    uint16_t tag;       /* the target's own */
} PMUBranch;

/* Logged but never counted, such as Arm's ISB. */
#define PMU_NOT_A_BRANCH PMU_SOURCES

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
