/*
 * Replay the journal: charge what each thread ran, where it is to count
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_REPLAY_H
#define PERFVM_REPLAY_H

#include "profiler/region.h"
#include "results/checkout.h"

void replay_init(const Region *region, const Checkout *checkout);

/*
 * @payload is aligned to 8 bytes. Returns false if the chunk must be offered
 * again, once the guest has sent more files.
 */
bool replay_chunk(const JournalChunk *chunk, const void *payload,
                  bool may_wait);

/* The named dumps, and last the rest. Each has one run, and no set-up. */
Result *replay_finish(GError **error);

#endif
