/*
 * Charge the journal's entries to blocks and calls
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CHARGE_H
#define PERFVM_CHARGE_H

#include "profiler/harness.h"

/* What one CPU carries from chunk to chunk of the journal. It starts zeroed. */
typedef struct Meter {
    UserCosts seen; /* the sum of all entries, inside a region or not */
    GArray *causes[JOURNAL_LOGS];   /* waiting for their entries */
    size_t used_causes[JOURNAL_LOGS];
    uint64_t clock_reads;
    /* The last of those reads is recent until @seen has this count. */
    uint64_t recent_until;
} Meter;

/* Where one chunk of entries is to be charged */
typedef struct Charge {
    Tally *tally;
    Heap *heap;
    Harness *harness;
    Meter *meter;
    Thread *thread;             /* if NULL, the entries are dropped */
    const GPtrArray *blocks;    /* by QEMU's numbers */
    bool is_instrumenting;
    bool follows_calls;
    bool is_open;               /* charge_entries() keeps this up to date */
} Charge;

/* Whether the options, the requests and any harness let the thread count */
bool charge_counts(const Charge *charge);

/* Keeps the model's misses and stalls until their entries arrive. */
void charge_keep_causes(Meter *meter, int log, const uint64_t *causes,
                        size_t count);

void charge_entries(Charge *charge, const uint32_t *words, size_t count);

#endif
