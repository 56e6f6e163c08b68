/*
 * What a debugger needs to know of the process that has failed
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_POSTMORTEM_H
#define PERFVM_POSTMORTEM_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define POSTMORTEM_FILES 128
#define POSTMORTEM_THREADS 64

typedef struct LoadedFile {
    int fd;             /* of a scratch file, which takes a copy */
    uint64_t offset;    /* from the linker's addresses to the process's */
} LoadedFile;

/* Where a thread has last entered the kernel */
typedef struct LastPlace {
    uint64_t pc, next_pc, sp;
} LastPlace;

/* The profiler's process fills this in, so it lies in shared memory. */
typedef struct Postmortem {
    LoadedFile files[POSTMORTEM_FILES];     /* the first is the program */
    LastPlace threads[POSTMORTEM_THREADS];
    size_t file_count, thread_count;
    bool has_crashed;                       /* in the first thread */
} Postmortem;

struct Block;

/* For the profiler. @mappings are the process's, with the program's first. */
void postmortem_add_files(Postmortem *postmortem, GPtrArray *mappings);
void postmortem_add_thread(Postmortem *postmortem, GPtrArray *mappings,
                           const struct Block *block, size_t unretired,
                           uint64_t sp);

#endif
