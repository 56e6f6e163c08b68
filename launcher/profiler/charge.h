/*
 * Charge the journal's entries to blocks and calls
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CHARGE_H
#define PERFVM_CHARGE_H

#include "profiler/tasks.h"

/* What one CPU carries from chunk to chunk of the journal. It starts zeroed. */
typedef struct Meter {
    Costs seen;     /* the sum of all entries, inside a region or not */
    GArray *causes[JOURNAL_LOGS];   /* waiting for the next entries */
} Meter;

/* Where one chunk of entries is to be charged */
typedef struct Charge {
    Tally *tally;
    Meter *meter;
    Thread *thread;             /* if NULL, the entries are dropped */
    const GPtrArray *blocks;    /* by QEMU's numbers */
    bool is_instrumenting;
    bool follows_calls;
} Charge;

/* Keeps the model's misses and stalls until the CPU's next entries arrive. */
void charge_keep_causes(Meter *meter, int log, const uint64_t *causes,
                        size_t count);

void charge_entries(const Charge *charge, const uint32_t *words, size_t count);

#endif
