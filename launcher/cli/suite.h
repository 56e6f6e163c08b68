/*
 * perfvm stat --suite: measure each benchmark of a suite
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SUITE_H
#define PERFVM_SUITE_H

#include "cli/run.h"
#include "results/result.h"

/*
 * Returns every benchmark, measured or not, or NULL if none could run. @status
 * is that of the first benchmark that failed, or 0.
 */
Result *suite_measure(Run *run, int *status);

#endif
