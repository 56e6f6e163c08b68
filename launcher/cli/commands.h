/*
 * The commands of perfvm
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_COMMANDS_H
#define PERFVM_COMMANDS_H

/* argv[0] is the command's name. Each returns an exit status, or exits. */
#define COMMAND(function, ...) int function##_command(int argc, char **argv);
#include "cli/commands.c.inc"

/*
 * perfvm --store-output NAME writes standard input to NAME as -o would, so that
 * scripts need no writer of their own. It is not for users.
 */
#define STORE_OPTION "--store-output"
int tools_store_output(const char *name);

#endif
