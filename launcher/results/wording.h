/*
 * The sentences of a comparison, for every format
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_WORDING_H
#define PERFVM_WORDING_H

#include "results/comparison.h"

/* All of these are marked texts, as text.h describes them. */

/* The verdict, in one or more sentences */
GPtrArray *wording_verdict(const Comparison *comparison);

/* What else the reader must know: failures, and how the set-ups differ. */
GPtrArray *wording_caveats(const Comparison *comparison);

/*
 * The verdict in a few words, for a table. @event is NULL if the pair has none.
 */
char *wording_judgement(const Pair *pair, const EventChange *event);

/*
 * Describes a change's line, calls and caller, shortening names to fit @width.
 */
char *wording_whereabouts(const Change *change, size_t width);

/* A sentence on what the list of changes leaves out, or NULL */
char *wording_omissions(const Pair *pair);

char *wording_name(const Pair *pair);

#endif
