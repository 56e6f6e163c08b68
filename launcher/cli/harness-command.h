/*
 * Recognise a benchmark harness's command, and adapt it to be measured
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_HARNESS_COMMAND_H
#define PERFVM_HARNESS_COMMAND_H

#include "cli/options.h"
#include "results/result.h"

typedef struct HarnessCommand {
    Region region;
    Adaptation adapted;
} HarnessCommand;

/*
 * Sets the region's harness and the session's adaptation, and returns them as
 * they were. The session's command and variables stay as the user typed them.
 */
HarnessCommand harness_command_adapt(Options *options);
void harness_command_restore(Options *options, HarnessCommand typed);

/*
 * Nothing is counted after a harness's last benchmark. Removes that empty rest
 * from one command's @result, and gives its remarks to the last benchmark.
 */
void harness_drop_rest(Result *result);

#endif
