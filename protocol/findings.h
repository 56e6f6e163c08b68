/*
 * What the guest tells perfvm stat through QEMU's journal
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_FINDINGS_H
#define PERFVM_FINDINGS_H

#include <stdbool.h>

/* The three arguments of REQUEST_SEND are one of these, and its two. */
enum {
    FINDING_PIECE,      /* a file's number and a FileRole: more of its bytes */
    FINDING_MAPPED,     /* a process and an address; the data is that number */
    FINDING_JIT_MAP,    /* a process: more of its /tmp/perf-PID.map */
    FINDING_LOST,       /* some mappings will get no FINDING_MAPPED */
    FINDING_DONE,
};

typedef enum FileRole {
    FILE_CODE,
    FILE_DEBUG,         /* by its build id or its debug link */
    FILE_SHARED_DEBUG,  /* what dwz has moved out of either */
    FILE_ROLES,
} FileRole;

/* Files count from 1. This one has gone, or is not ELF. */
#define NO_FILE 0

#define MAX_FILE_SIZE (4LL << 30)

/* Each mapping with such a name gets a FINDING_MAPPED, after its file. */
static inline bool names_a_file(const char *name)
{
    return name[0] == '/' && name[1] != '/';
}

#endif
