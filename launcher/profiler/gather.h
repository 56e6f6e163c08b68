/*
 * Turn a snapshot into a Measurement, merging routines of the same name
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_GATHER_H
#define PERFVM_GATHER_H

#include "profiler/tally.h"

/* Frees the arrays in @snapshot. @events is a mask of the machine's events. */
Measurement *gather_measurement(const Code *code, const Snapshot *snapshot,
                                uint64_t events);

#endif
