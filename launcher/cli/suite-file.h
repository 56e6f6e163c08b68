/*
 * Parse the file of benchmarks that --suite names
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SUITE_FILE_H
#define PERFVM_SUITE_FILE_H

#include "cli/options.h"

typedef struct SuiteEntry {
    char *name;
    GStrv command;
    char *input;        /* the file for standard input, or NULL */
    Region region;
    GStrv thresholds;
    int expected_status;
    GStrv variables;    /* those of --env, and then its own */
    GStrv setup;        /* or NULL */
} SuiteEntry;

/*
 * Returns a SuiteEntry for each benchmark that matches one of @patterns, or for
 * every benchmark if there are no patterns. Exits on an error.
 */
GArray *suite_file_read(const char *path, char **patterns,
                        const Options *defaults);

#endif
