/*
 * perfvm stat --suite
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SUITE_H
#define PERFVM_SUITE_H

#include "cli/run.h"
#include "results/result.h"

/*
 * Has every benchmark, measured or not, or is NULL if none could run. @status
 * is the first failure.
 */
Result *suite_measure(Run *run, int *status);

#endif
