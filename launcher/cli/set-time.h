/*
 * Find out whether a command runs for a set time, rather than doing set work
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SET_TIME_H
#define PERFVM_SET_TIME_H

#include "cli/run.h"
#include "results/result.h"

typedef struct FirstRun {
    Result *result;
    double seconds;
    off_t input_start;      /* the offset of a file on standard input, or -1 */
    Queue piped_input;      /* or else the first bytes that were read from it */
} FirstRun;

/*
 * Marks the benchmarks of @first that do more work when the CPU is faster. It
 * runs the command again only if that has kept reading the clock.
 */
void set_time_check(const Run *run, const FirstRun *first);

#endif
