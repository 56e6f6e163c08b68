/*
 * Export results for the services that track a project's figures over time
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_TRACKERS_H
#define PERFVM_TRACKERS_H

#include "results/result.h"

/* The name under which a tracker keeps the history of @benchmark */
const char *tracker_name(const Benchmark *benchmark);

/*
 * These write a figure for @event, or for every event if that is NULL, of each
 * benchmark. No two of the benchmarks may have the same tracker_name().
 */

/* Version 0 of the Bencher Metric Format, which every project there can read */
char *tracker_write_bencher(const Result *result, const char *event);

/* The input of github-action-benchmark's customSmallerIsBetter tool */
char *tracker_write_github_action(const Result *result, const char *event);

#endif
