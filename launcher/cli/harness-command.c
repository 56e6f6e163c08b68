/*
 * Recognise a benchmark harness's command, and adapt it to be measured
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "cli/harness-command.h"

HarnessCommand harness_command_adapt(Options *options)
{
    return (HarnessCommand) {
        options->session.command, options->session.variables
    };
}

void harness_command_restore(Options *options, HarnessCommand typed)
{
    options->session.command = typed.command;
    options->session.variables = typed.variables;
}
