/*
 * Charge the journal's entries to blocks and calls
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CHARGE_H
#define PERFVM_CHARGE_H

#include "profiler/tasks.h"

/* One for each CPU. It starts as zeros. */
typedef struct Meter {
    Costs seen;     /* in entries, whether they count or not */
    GArray *causes[JOURNAL_LOGS];
} Meter;

typedef struct Charge {
    Meter *meter;
    Thread *thread;             /* NULL drops the entries */
    const GPtrArray *blocks;    /* by QEMU's numbers */
    bool is_instrumenting;
    bool follows_calls;
} Charge;

/* They wait for the CPU's next entries. */
void charge_keep_causes(Meter *meter, int log, const uint64_t *causes,
                        size_t count);

void charge_entries(const Charge *charge, const uint32_t *words, size_t count);

#endif
