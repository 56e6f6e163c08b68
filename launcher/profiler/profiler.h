/*
 * Replay QEMU's journal, chunk by chunk, and make a result of it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_PROFILER_H
#define PERFVM_PROFILER_H

#include "profiler/region.h"
#include "results/checkout.h"

typedef struct Profiler Profiler;

/* A profiler is never freed: it lasts as long as its process. */
Profiler *profiler_new(const Region *region, const Checkout *checkout);

/*
 * Handles the next chunk of the journal, whose payload follows its header and
 * is aligned to 8 bytes. After an error, the profiler must not be used again.
 */
bool profiler_add_chunk(Profiler *profiler, const JournalChunk *chunk,
                        GError **error);

/*
 * Returns a benchmark for each dump, and then one for the rest of the run.
 * Each has a single run, and no description of the set-up.
 */
Result *profiler_finish(Profiler *profiler, GError **error);

#endif
