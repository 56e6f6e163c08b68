/*
 * Tell a command's own options from the words that it passes on
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_ARGUMENTS_H
#define PERFVM_ARGUMENTS_H

#include <glib.h>
#include <stdint.h>

/*
 * Parses the options in @entries, and --help, or exits. Returns the other
 * words in their order, with any "--" and all that follows it. In the help,
 * @usage follows the command's name and @notes the options.
 */
GStrv arguments_parse(char **argv, const GOptionEntry *entries,
                      const char *usage, const char *summary,
                      const char *notes);

/*
 * Like arguments_parse(), for a command that passes nothing on. Returns exactly
 * as many operands as @usage has words, or exits.
 */
GStrv arguments_parse_operands(char **argv, const GOptionEntry *entries,
                               const char *usage, const char *summary);

/* Exits unless @text is a number in the range. @what names it in the error. */
uint32_t arguments_parse_number(const char *what, const char *text,
                                uint32_t min, uint32_t max);

/* Exits with a usage error that points to the help. */
G_NORETURN void arguments_refuse(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
