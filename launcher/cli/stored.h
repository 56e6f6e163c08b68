/*
 * For the commands that show one stored result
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

/* The benchmarks that match @pattern, if there is one, and were measured */
Result *stored_read(const char *path, const char *pattern);

/* The tree of @event, or of the default one. Benchmarks are branches. */
const Call *stored_graph(Stacks *stacks, const Result *result,
                         const char *event);

#endif
