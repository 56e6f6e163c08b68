/*
 * What a perf.data says of the machine that recorded it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_RECORDING_H
#define PERFVM_RECORDING_H

#include <glib.h>

/* The strings are UTF-8, but otherwise whatever the file holds. */
typedef struct Recording {
    char *machine;  /* as from uname -m, or NULL if the file doesn't say */
    char *release;  /* as from uname -r, likewise */
} Recording;

/* @path is a file of "perf record", or a directory of "perf record --kcore". */
Recording *recording_read(const char *path, GError **error);

void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

#endif
