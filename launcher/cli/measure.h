/*
 * Measure one command, with each of its seeds
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_MEASURE_H
#define PERFVM_MEASURE_H

#include "cli/run.h"
#include "results/result.h"

/*
 * Returns its dumps and last the rest, or NULL once it has said why there are
 * none. Either way @status is set. Exits on an error of set-up.
 */
Result *measure_command(Run *run, int *status);

/* Reports what its profile lacks. @name is NULL outside a suite. */
void measure_tell_gaps(const Benchmark *benchmark, const char *name);

#endif
