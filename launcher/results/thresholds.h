/*
 * By how much each event of each benchmark may grow
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_THRESHOLDS_H
#define PERFVM_THRESHOLDS_H

#include "results/result.h"

/* [BENCHMARK/][EVENT=]PERCENT */
typedef struct Threshold {
    const char *benchmarks;     /* a pattern, or NULL for all */
    const char *event;          /* or NULL for those of --event */
    uint64_t limit;             /* in billionths of a percent */
} Threshold;

bool threshold_parse(const char *text, Threshold *threshold, GError **error);

/* Interns an event's name, adding ":u" if it has no mode. */
const char *threshold_event(const char *name);

bool threshold_is_exceeded(const Threshold *threshold, uint64_t base,
                           uint64_t new);
double threshold_percent(const Threshold *threshold);

/*
 * Returns the most specific threshold that applies, among those @given to
 * compare and those @stored with the benchmark, or NULL. @is_default tells
 * whether --event names the event.
 */
const Threshold *threshold_choose(const GArray *given, const GArray *stored,
                                  const char *benchmark, const char *event,
                                  bool is_default);

#endif
