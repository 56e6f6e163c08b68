/*
 * Give a tally its functions, now that all have their names
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_GATHER_H
#define PERFVM_GATHER_H

#include "profiler/tally.h"

/* Frees the tally's rows. @events is a mask of those that the machine has. */
Measurement *gather_measurement(const Tally *tally, uint64_t events);

#endif
