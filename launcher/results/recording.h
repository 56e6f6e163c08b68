/*
 * Read from a perf.data which machine made it, and what its samples hold
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_RECORDING_H
#define PERFVM_RECORDING_H

#include <glib.h>
#include <stdbool.h>

/* The strings are valid UTF-8, but are otherwise unchecked. */
typedef struct Recording {
    char *path;
    char *machine;  /* as from uname -m, or NULL if the file doesn't say */
    char *release;  /* as from uname -r, likewise */
    bool has_stacks;    /* has copies of stacks, from --call-graph dwarf */
    bool has_trace;     /* has a hardware trace, such as CoreSight's */
    bool has_spe;
} Recording;

/* @path is a file of "perf record", or a directory of "perf record --kcore". */
Recording *recording_read(const char *path, GError **error);

void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

#endif
