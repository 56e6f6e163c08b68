/*
 * Paths that a guest may have tampered with
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_PLACE_H
#define PERFVM_PLACE_H

#include <glib.h>
#include <stdbool.h>

/*
 * Where a name led before any guest of ours started. One of the two members is
 * set: @path has no link in it, and @stream is an O_PATH for a device, a FIFO
 * or one of our own descriptors, as /dev/stdout is.
 */
typedef struct Place {
    char *path;
    int stream;
} Place;

/* The file in which QEMU lists the links and FIFOs that guests have made */
char *place_log_path(void);

/*
 * For a name that is to be read. It fails for a guest's FIFO, and if a guest's
 * link leads out of the share that it was made in.
 */
bool place_check(const char *name, GError **error);
bool place_find_input(Place *place, const char *name, GError **error);

/*
 * No link of a guest's is followed. One that has this very name is the place.
 */
bool place_find_output(Place *place, const char *name, GError **error);

void place_free(Place *place);

/* These follow no link that has appeared since. They return -1 and errno. */
int place_open(const Place *place, int flags);
int place_open_directory(const Place *place);

#endif
