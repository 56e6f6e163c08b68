/*
 * Estimate how much a count varies between runs with different schedules
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SPREAD_H
#define PERFVM_SPREAD_H

#include "results/result.h"

/* A count per iteration is rarely whole, so it is taken in hundredths. */
#define ITERATION_SCALE 100

typedef struct Spread {
    size_t runs;
    unsigned scale;     /* @mean is this many times too large */
    uint64_t mean;
    double squares;     /* the sum of squared differences from the mean */
} Spread;

/* The scale that @benchmark needs: 1, or ITERATION_SCALE */
unsigned spread_scale(const Benchmark *benchmark);

/* Each run must have @event. */
Spread spread_of(const Benchmark *benchmark, const char *event, unsigned scale);

/* The standard deviation as a percentage of the mean, or "" for one run */
char *spread_as_text(Spread spread);

/* The largest difference of the means that chance could explain, by a t-test */
uint64_t spread_noise(Spread base, Spread new);

#endif
