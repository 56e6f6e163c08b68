/*
 * The benchmarks of one run: each dump that it asked for, and the rest
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_DUMPS_H
#define PERFVM_DUMPS_H

#include "results/result.h"

/* Takes the tally. A name that recurs gets a number. */
void dumps_add(const char *name, bool with_calls);

/* @events is a mask of those that the machine has. */
Result *dumps_finish(bool with_calls, uint64_t events, GError **error);

#endif
