/*
 * Find the subcommand in a command line that runs perf
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdbool.h>
#include <string.h>

#include "protocol/perf-command.h"

static bool takes_next_word(const char *option)
{
    return !strcmp(option, "--debug") || !strcmp(option, "--debug-file") ||
           !strcmp(option, "--debugfs-dir") || !strcmp(option, "--buildid-dir");
}

int perf_subcommand(char *const *words)
{
    int i = 1;

    if (strcmp(basename(words[0]), "perf")) {
        return 0;
    }
    while (words[i] && *words[i] == '-') {
        i += takes_next_word(words[i]) && words[i + 1] ? 2 : 1;
    }
    return words[i] ? i : 0;
}
