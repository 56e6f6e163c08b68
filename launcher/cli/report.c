/*
 * perfvm report: print a guest's perf.data as text
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/die.h"
#include "cli/reader.h"

int report_command(int argc, char **argv)
{
    g_autofree char *input = NULL;
    const GOptionEntry entries[] = { READER_INPUT_OPTION(&input), { NULL } };
    g_auto(GStrv) others = arguments_parse(
        argv, entries, "[-- OPTION OF PERF REPORT...]",
        "Print a guest's perf.data as text, with its symbols resolved.",
        READER_NOTES);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) perf_options = NULL, command = NULL;
    char **dashes = others;

    while (*dashes && !g_str_equal(*dashes, "--")) {
        dashes++;
    }
    g_strv_builder_add(builder, "--stdio");
    if (*dashes) {
        g_clear_pointer(dashes, g_free);
        g_strv_builder_addv(builder, (const char **)dashes + 1);
    }
    perf_options = g_strv_builder_end(builder);
    command = reader_command(reader_open(input ?: READER_DEFAULT_INPUT), others,
                             "report", (const char **)perf_options);
    /* Without TERM and input, perf prints plain text even on a terminal. */
    g_unsetenv("TERM");
    if (freopen("/dev/null", "r", stdin)) {
        execv(command[0], command);
    }
    die("cannot run %s: %s", command[0], g_strerror(errno));
}
