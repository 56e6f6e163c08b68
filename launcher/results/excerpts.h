/*
 * Add the source around a change, with each side's counts, to the HTML page
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_EXCERPTS_H
#define PERFVM_EXCERPTS_H

#include <json-glib/json-glib.h>

#include "results/checkout.h"
#include "results/comparison.h"

typedef struct Excerpts {
    Checkout checkout;
    GHashTable *texts;  /* each source's lines, by its blob ID */
    size_t bytes;       /* the size of all excerpts so far */
} Excerpts;

Excerpts excerpts_start(void);

/* Sets the key "excerpt": for each side, a list of [line, count, text]. */
void excerpts_add(Excerpts *excerpts, JsonObject *row, const Pair *pair,
                  const Change *change);

#endif
