/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The part of the counting engine that lives in CPUState, where translated
 * code reaches it. All of QEMU includes this file.
 */

#ifndef ACCEL_PMU_INLINE_STATE_H
#define ACCEL_PMU_INLINE_STATE_H

#define PMU_LEVELS      4
#define PMU_MAX_CELLS   32

typedef struct PMUEngine PMUEngine;

/* What every block touches, within a short displacement of env. */
typedef struct PMUBudget {
    /* Instructions that may still run at each level. */
    int32_t insns[PMU_LEVELS];
    /* Negative when another countdown has run out. */
    int32_t trip;
} PMUBudget;

typedef struct PMUInlineState {
    PMUEngine *engine;
    /* Whether the execution loop must call the engine at all. */
    bool active;
    /* Translated code is running, or a helper that it called. */
    bool in_block;
    /* Where each log's next record goes. */
    struct qemu_pmu_branch *next_branch;
    struct qemu_pmu_access *next_access;
    uint32_t *next_entry;   /* NULL if there is no journal */
    uint64_t fetched_piece;
    /*
     * With CF_PMU_ALERT: the low half of the last value of each pointer at
     * which the model can't have passed an alarm.
     */
    uint32_t branch_limit;
    uint32_t access_limit;
    /* Countdowns of the sources other than instructions. */
    int32_t left[PMU_MAX_CELLS][PMU_LEVELS];
} PMUInlineState;

#endif
