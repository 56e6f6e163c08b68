/*
 * Tell the user how a measured command has failed, and how to repeat that
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_FAILURE_H
#define PERFVM_FAILURE_H

#include "cli/run.h"
#include "results/result.h"

void failure_report_seed(const Run *run);

/* For perfvm run, which has no journal and so no stacks. */
void failure_suggest_stat(const Run *run);

/*
 * If the command has failed, prints the stacks in @rest, and how to debug it.
 * Otherwise drops them.
 */
void failure_report_stacks(const Run *run, Benchmark *rest);

#endif
