/*
 * What a perf.data says of its machine and its samples
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_RECORDING_H
#define PERFVM_RECORDING_H

#include <glib.h>
#include <stdbool.h>

/* The file's strings are UTF-8, but otherwise whatever it holds. */
typedef struct Recording {
    char *path;
    char *machine;  /* as from uname -m, or NULL if the file doesn't say */
    char *release;  /* as from uname -r, likewise */
    bool has_stacks;    /* copies of them, as from --call-graph dwarf */
    bool has_trace;     /* the hardware's, as from CoreSight */
    bool has_spe;
} Recording;

/* @path is a file of "perf record", or a directory of "perf record --kcore". */
Recording *recording_read(const char *path, GError **error);

void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

#endif
