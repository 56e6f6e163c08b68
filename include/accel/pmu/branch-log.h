/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The branch log: translated code appends a record per branch to a per-vCPU
 * buffer of fixed size, which its readers receive in batches. The rules of
 * engine.h on threads apply.
 */

#ifndef ACCEL_PMU_BRANCH_LOG_H
#define ACCEL_PMU_BRANCH_LOG_H

#include "accel/pmu/engine.h"

/* Its kind is a PMUSource or PMU_NOT_A_BRANCH. Its traits are the target's. */
typedef struct qemu_pmu_branch PMUBranch;

/* Logged but never counted, such as Arm's ISB. */
#define PMU_NOT_A_BRANCH ((PMUSource)QEMU_PMU_NO_BRANCH)

/* Receives @n records, oldest first, on the vCPU's thread. */
typedef void PMUBranchFn(const PMUBranch *branches, size_t n, void *opaque);

typedef struct PMUBranchReader {
    PMUBranchFn *receive;
    void *opaque;
    /* Have the model, if there is one, say which were mispredicted. */
    bool wants_verdicts;
    /*
     * Have each record's stalls be what pmu_branch_log_stalls() was after that
     * branch. This needs PMUTarget.times_branches, and a model that stalls.
     */
    bool wants_stalls;
    QLIST_ENTRY(PMUBranchReader) following;
} PMUBranchReader;

/*
 * Send @reader the branches from the next block on, or stop that. It first gets
 * what is left. Call this again when its wants change. This is cheap.
 */
void pmu_branch_log_follow(CPUState *cpu, PMUBranchReader *reader, bool on);

/* How many cycles the vCPU has stalled for, modulo 2^32. */
uint32_t pmu_branch_log_stalls(CPUState *cpu);

/*
 * Deliver what has been logged. The engine does so when the buffer is full
 * and whenever the vCPU leaves the execution loop, so the log is empty while
 * a vCPU is halted or stopped. A reader calls this before it changes its
 * configuration or records something that isn't a branch, like an exception.
 * From inside a reader this does nothing.
 */
void pmu_branch_log_drain(CPUState *cpu);

#endif
