/*
 * Make a benchmark of each dump that the command requests, and of the rest
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_DUMPS_H
#define PERFVM_DUMPS_H

#include "profiler/tally.h"

typedef struct Dumps Dumps;

Dumps *dumps_new(Tally *tally, bool with_calls);

/* Moves the tally's counts into a dump. A name that recurs gets a number. */
void dumps_add(Dumps *dumps, const char *name);

/*
 * Returns a benchmark for each dump, and then an unnamed one for what was
 * counted after the last. @events is a mask of the machine's events.
 */
Result *dumps_finish(Dumps *dumps, const Code *code, uint64_t events,
                     GError **error);

#endif
