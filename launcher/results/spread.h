/*
 * Estimate how much a count varies between runs with different schedules
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SPREAD_H
#define PERFVM_SPREAD_H

#include "results/result.h"

typedef struct Spread {
    size_t runs;
    uint64_t mean;
    double squares;     /* the sum of squared differences from the mean */
} Spread;

/* Each run must have @event. */
Spread spread_of(const Benchmark *benchmark, const char *event);

/* The standard deviation as a percentage of the mean, or "" for one run */
char *spread_as_text(Spread spread);

/* The largest difference of the means that chance could explain, by a t-test */
uint64_t spread_noise(Spread base, Spread new);

#endif
