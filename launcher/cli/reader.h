/*
 * Build the command that reads a perf.data in a guest like the one that made it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_READER_H
#define PERFVM_READER_H

#include "results/recording.h"

#define READER_DEFAULT_INPUT "perf.data"

#define READER_INPUT_OPTION(variable) \
    { "input", 'i', 0, G_OPTION_ARG_FILENAME, variable, \
      "The recording (default: " READER_DEFAULT_INPUT ")", "FILE" }

#define READER_NOTES \
    "Other options are those of 'perfvm run'. Repeat the recording's\n" \
    "--kernel, --root, --package and --share, so that its programs are found."

/* Reads the header of a perf.data. Exits if @input is not one. */
Recording *reader_open(const char *input);

/*
 * Returns a "perfvm run" command that runs "perf @tool @tool_options" on
 * @recording. Exits if the recording's architecture is not one of ours.
 */
GStrv reader_command(const Recording *recording, char **run_options,
                     const char *tool, const char **tool_options);

#endif
