/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One CPU's branch predictor.
 */

#ifndef PERFVM_MODEL_PREDICTOR_H
#define PERFVM_MODEL_PREDICTOR_H

#include "config.h"

/* Each table's size is a power of two, and its mask is one less. */
typedef struct Predictor {
    uint32_t history, history_mask;
    uint8_t *counters;
    uint32_t counter_mask;
    uint64_t *targets;
    uint32_t target_mask;
    uint64_t *calls;    /* the return stack, which is a ring */
    uint32_t newest_call, call_mask;
    uint32_t penalty;
} Predictor;

void predictor_init(Predictor *p, const Config *config);
void predictor_destroy(Predictor *p);

void predictor_run(Predictor *p, struct qemu_pmu_branch *branches, size_t n,
                   struct qemu_pmu_counts *counts);

#endif
