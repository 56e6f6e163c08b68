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
    /* These two are for stat. */
    char **arguments;
    Checkout checkout;
} Run;

/* Parses the options and finds the parts. Exits on an error. */
void run_prepare(Run *run, char **arguments);

/* For a suite, whose commands run_prepare() doesn't know: call it for each. */
void run_settle(Run *run);

/* Exits on an error, and after a dry run. */
void run_guest(Run *run);

#endif
