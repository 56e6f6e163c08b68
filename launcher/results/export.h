/*
 * Export results in Callgrind's format, or as folded stacks
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_EXPORT_H
#define PERFVM_EXPORT_H

#include "results/result.h"
#include "results/stacks.h"

/* A Callgrind profile, which adds up the first run of each benchmark */
char *export_callgrind(const Result *result);

/*
 * A line for each chain of calls under @root, and its own weight. To fit
 * @max_size, calls that weigh less than *@smallest become [other calls].
 */
char *export_folded(const Call *root, size_t max_size, Total *smallest);

#endif
