/*
 * perfvm compare-change: measure a git checkout and its base, and compare them
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/die.h"
#include "util/paths.h"

/* The work is mostly running git and the user's build, so a script does it. */
int compare_change_command(int argc, char **argv)
{
    static char *build, *options, *threshold;
    static gboolean allows_missing;
    const GOptionEntry entries[] = {
        { "build", 0, 0, G_OPTION_ARG_FILENAME, &build,
          "Shell commands that build a fresh checkout", "COMMANDS" },
        { "options", 0, 0, G_OPTION_ARG_FILENAME, &options,
          "Options of perfvm stat, with spaces between them", "OPTIONS" },
        { "threshold", 0, 0, G_OPTION_ARG_FILENAME, &threshold,
          "As compare takes it (default: 0.1)", "PERCENT" },
        { "allow-missing", 0, 0, G_OPTION_ARG_NONE, &allows_missing,
          "Let a benchmark of the base be missing" },
        { NULL }
    };
    g_auto(GStrv) operands = arguments_parse_operands(
        argv, entries, "TARGET SUITE DIRECTORY",
        "Measure a suite on the working tree, and on the commit where its "
        "history\nmeets TARGET's. Write the results and the verdict to "
        "DIRECTORY.");
    const char *variables[][2] = {
        { "PERFVM", own_path() }, { "PERFVM_BUILD", build },
        { "PERFVM_OPTIONS", options }, { "PERFVM_THRESHOLD", threshold },
        { "PERFVM_ALLOW_MISSING", allows_missing ? "true" : NULL },
    };
    g_autofree char *script = data_path("scripts/compare-change");

    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        if (variables[i][1]) {
            g_setenv(variables[i][0], variables[i][1], true);
        }
    }
    execl(script, script, operands[0], operands[1], operands[2], NULL);
    die("cannot run %s: %s", script, g_strerror(errno));
}
