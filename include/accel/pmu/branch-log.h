/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The branch log: translated code appends a record per branch to a per-vCPU
 * buffer of fixed size, which its readers receive in batches. The rules of
 * engine.h on threads apply.
 */

#ifndef ACCEL_PMU_BRANCH_LOG_H
#define ACCEL_PMU_BRANCH_LOG_H

#include "accel/pmu/engine.h"

/*
 * A record's kind is a PMUSource or PMU_NOT_A_BRANCH. The target defines the
 * meaning of its traits.
 */
typedef struct qemu_pmu_branch PMUBranch;

/* For an instruction that is logged but never counted, such as Arm's ISB. */
#define PMU_NOT_A_BRANCH ((PMUSource)QEMU_PMU_NO_BRANCH)

/* Receives @n records, oldest first, on the vCPU's thread. */
typedef void PMUBranchFn(const PMUBranch *branches, size_t n, void *opaque);

typedef struct PMUBranchReader {
    PMUBranchFn *receive;
    void *opaque;
    /* Ask the model, if there is one, to mark the mispredicted branches. */
    bool wants_verdicts;
    /*
     * Ask for each record's stalls field to hold the value that
     * pmu_branch_log_stalls() had just after that branch. This needs
     * PMUTarget.times_branches, and a model that counts stalls.
     */
    bool wants_stalls;
    QLIST_ENTRY(PMUBranchReader) following;
} PMUBranchReader;

/*
 * Start or stop sending branches to @reader, from the next block on. The
 * records that are already logged are delivered first. Call this again after
 * changing a wants_ field. It is cheap.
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
