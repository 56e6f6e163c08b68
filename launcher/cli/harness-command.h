/*
 * Recognise a benchmark harness's command, and adapt it to be measured
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_HARNESS_COMMAND_H
#define PERFVM_HARNESS_COMMAND_H

#include "cli/options.h"

typedef struct HarnessCommand {
    char **command, **variables;
} HarnessCommand;

/* Returns what the user typed, which the result is to record. */
HarnessCommand harness_command_adapt(Options *options);
void harness_command_restore(Options *options, HarnessCommand typed);

#endif
