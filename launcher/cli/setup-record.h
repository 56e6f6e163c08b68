/*
 * Note in a result all that has shaped its counts
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SETUP_RECORD_H
#define PERFVM_SETUP_RECORD_H

#include "cli/run.h"
#include "results/result.h"

/* Sets its command and its set-up. */
void setup_record(Benchmark *benchmark, const Run *run);

#endif
