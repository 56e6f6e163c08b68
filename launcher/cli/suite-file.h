/*
 * The file that --suite names
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SUITE_FILE_H
#define PERFVM_SUITE_FILE_H

#include "cli/options.h"

typedef struct SuiteEntry {
    char *name;
    GStrv command;
    char *input;        /* or NULL */
    Region region;
    GStrv thresholds;
    int expected_status;
} SuiteEntry;

/*
 * The SuiteEntry of each benchmark that matches one of @patterns, or of all if
 * there is none. Exits on an error.
 */
GArray *suite_file_read(const char *path, char **patterns,
                        const Options *defaults);

#endif
