/*
 * Record in a result every setting that affects its counts
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SETUP_RECORD_H
#define PERFVM_SETUP_RECORD_H

#include "cli/run.h"

/* Fills in the command and the set-up of @benchmark. */
void setup_record(Benchmark *benchmark, const Run *run);

#endif
