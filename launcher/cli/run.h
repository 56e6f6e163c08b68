/*
 * perfvm run, and perfvm shell, which is a run of bash
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_RUN_H
#define PERFVM_RUN_H

#include "cli/options.h"
#include "results/checkout.h"
#include "session/outcome.h"
#include "vm/parts.h"

typedef struct Run {
    Options options;
    Parts parts;
    Outcome outcome;
    char **arguments;   /* those before the command */
    Checkout checkout;  /* only stat uses this */
} Run;

/* Parses the options and finds the parts. Exits on an error. */
void run_prepare(Run *run, char **arguments);

/*
 * Does the part of the preparation that depends on the command. run_prepare()
 * calls it, except for a suite, which must call it for each benchmark.
 */
void run_settle(Run *run);

/*
 * Runs the guest and sets run->outcome. Exits on an error, or after a dry run.
 */
void run_guest(Run *run);

#endif
