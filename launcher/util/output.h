/*
 * The file that -o names
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_OUTPUT_H
#define PERFVM_OUTPUT_H

#include "util/place.h"

typedef struct Output {
    const char *name;
    Place place;
} Output;

/* Call it before any guest starts. "-" is standard output. */
bool output_find(Output *output, const char *name, GError **error);

/*
 * An earlier file stays until the new one is whole, and passes on its mode. A
 * device or a FIFO is written to. This frees @output.
 */
bool output_store(Output *output, const char *text, GError **error);

/* Both at once, for a command that starts no guest */
bool output_write(const char *name, const char *text, GError **error);

/* Returns 0 or a value of errno. */
int output_write_all(int fd, const void *data, size_t size);

/* In $TMPDIR. Having no name, it can't be left behind. */
int output_open_scratch(GError **error);

/* A path by which this process, or its children, can open @fd anew */
char *output_name_of_fd(int fd);

#endif
