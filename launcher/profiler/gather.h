/*
 * Give a tally its functions, now that all have their names
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_GATHER_H
#define PERFVM_GATHER_H

#include "results/result.h"

/* Turns what tally_take() returned into what a result holds, but for counts. */
void gather_functions(Measurement *run);

#endif
