/*
 * Turn a snapshot into a Measurement, merging routines of the same name
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_GATHER_H
#define PERFVM_GATHER_H

#include "profiler/tally.h"

/*
 * @events is a mask of the indices in Costs that were measured. Unless
 * @iterations is 0, all counts but the peak are divided by it. This uses up the
 * contexts of @snapshot.
 */
Measurement *gather_measurement(const Code *code, const Snapshot *snapshot,
                                uint64_t events, uint64_t iterations);

#endif
