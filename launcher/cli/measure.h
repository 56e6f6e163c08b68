/*
 * Measure one command, with each of its seeds
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_MEASURE_H
#define PERFVM_MEASURE_H

#include "cli/run.h"

/*
 * Returns a benchmark for each dump that the command requested, and a last one
 * for the rest of its counts. Returns NULL, having printed why, if there are no
 * counts. Sets @status in both cases. Exits on an error in set-up.
 */
Result *measure_command(Run *run, int *status);

/* Prints what the benchmark's profile lacks. @name is NULL outside a suite. */
void measure_tell_gaps(const Benchmark *benchmark, const char *name);

#endif
