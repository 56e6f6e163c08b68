/*
 * Find the subcommand in a command line that runs perf
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_PERF_COMMAND_H
#define PERFVM_PERF_COMMAND_H

/* The index of the subcommand in @words, or 0 if they don't run perf. */
int perf_subcommand(char *const *words);

#endif
