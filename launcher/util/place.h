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
 * What a name referred to before this command started any guest. Exactly one
 * member is set. @path is free of symbolic links. @stream is an O_PATH
 * descriptor for a device, a FIFO, or one of our own descriptors, such as
 * /dev/stdout.
 */
typedef struct Place {
    char *path;
    int stream;
} Place;

/* Returns the file in which QEMU logs the links and FIFOs that guests make. */
char *place_log_path(void);

/*
 * Both check a name that is to be read. They fail if it is a guest's FIFO, or
 * if a guest's link leads out of the share in which it was made.
 */
bool place_check(const char *name, GError **error);
bool place_find_input(Place *place, const char *name, GError **error);

/*
 * Resolves a name that is to be written, following no link that a guest made.
 * If @name itself is such a link, the place is the link, which gets replaced.
 */
bool place_find_output(Place *place, const char *name, GError **error);

void place_free(Place *place);

/*
 * These open a place, or its directory, without following any link that has
 * appeared since it was resolved. On failure they return -1 with errno set.
 */
int place_open(const Place *place, int flags);
int place_open_directory(const Place *place);

#endif
