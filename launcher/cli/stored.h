/*
 * Load a stored result, for export and flamegraph
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_STORED_H
#define PERFVM_STORED_H

#include "results/result.h"
#include "results/stacks.h"

#define STORED_BENCHMARK_OPTION(pattern) \
    { "benchmark", 0, 0, G_OPTION_ARG_FILENAME, pattern, \
      "Take only these benchmarks of a result", "PATTERN" }

/* These exit on an error. */

/* Returns the measured benchmarks that match @pattern. NULL matches all. */
Result *stored_read(const char *path, const char *pattern);

/*
 * As stored_read(), but only the benchmarks whose totals say what they cost,
 * and that have @event, unless that is NULL.
 */
Result *stored_read_for_tracker(const char *path, const char *pattern,
                                const char *event);

/*
 * Returns the call tree of @event, or of the default event if that is NULL.
 * With several benchmarks, each is a branch of the root.
 */
const Call *stored_graph(Stacks *stacks, const Result *result,
                         const char *event);

#endif
