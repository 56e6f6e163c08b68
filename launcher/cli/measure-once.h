/*
 * Run the guest once, with the profiler reading its journal
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_MEASURE_ONCE_H
#define PERFVM_MEASURE_ONCE_H

#include "cli/run.h"
#include "results/result.h"

/* Returns NULL, having said why, if nothing was measured. */
Result *measure_once(Run *run);

#endif
