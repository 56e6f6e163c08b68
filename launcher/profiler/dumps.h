/*
 * Make a benchmark of each part of a run that is dumped, and of the rest
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_DUMPS_H
#define PERFVM_DUMPS_H

#include "profiler/heap.h"

typedef struct Dumps Dumps;

Dumps *dumps_new(CallStacks *stacks, Heap *heap, bool with_calls);

/* Both start the counts again from 0. The second returns them as they were. */
void dumps_zero(Dumps *dumps);
Snapshot dumps_take(Dumps *dumps);

/*
 * Takes ownership of @snapshot, whose counts are divided by @iterations unless
 * that is 0. A name that recurs gets a number.
 */
void dumps_add(Dumps *dumps, const char *name, Snapshot snapshot,
               uint64_t iterations);

/*
 * Returns a benchmark for each dump. @events is a mask of the indices in Costs
 * that were measured. The caller must first add the rest of the run, if it
 * wants that, with an empty name.
 */
Result *dumps_finish(Dumps *dumps, const Code *code, uint64_t events,
                     GError **error);

#endif
