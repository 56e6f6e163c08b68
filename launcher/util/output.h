/*
 * Write files: what -o names, and the launcher's own files in the cache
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

/*
 * Resolves @name, where "-" is standard output. Call this before any guest
 * starts, so that a guest can't redirect the name with a link.
 */
bool output_find(Output *output, const char *name, GError **error);

/*
 * Writes @text, and frees @output. An existing file is replaced only once the
 * new one is complete, and keeps its mode. A device or a FIFO is written to.
 */
bool output_store(Output *output, const char *text, GError **error);

/*
 * output_find() and output_store(), for a name that no running guest can
 * affect.
 */
bool output_write(const char *name, const char *text, GError **error);

/* Writes all of @data. Returns 0 or an errno. */
int output_write_all(int fd, const void *data, size_t size);

/* Opens a file in $TMPDIR and unlinks it, so that it can't be left behind. */
int output_open_scratch(GError **error);

/* Returns a path by which this process or its children can reopen @fd. */
char *output_name_of_fd(int fd);

#endif
