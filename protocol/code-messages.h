/*
 * The messages in which init sends perfvm stat the command's code and symbols
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CODE_MESSAGES_H
#define PERFVM_CODE_MESSAGES_H

#include <stdbool.h>

/*
 * The kinds of message. The first argument of REQUEST_SEND is the kind, and the
 * comments give the meaning of the other two, and of the data.
 */
enum {
    MESSAGE_PIECE,      /* file number, FileRole; data: the file's next bytes */
    MESSAGE_MAPPED,     /* pid, address; data: the mapped file's number */
    MESSAGE_JIT_MAP,    /* pid; data: the next bytes of /tmp/perf-PID.map */
    MESSAGE_KERNEL_SYMBOLS, /* data: the next bytes of /proc/kallsyms */
    MESSAGE_LOST,       /* some mappings will get no MESSAGE_MAPPED */
    MESSAGE_DONE,
};

typedef enum FileRole {
    FILE_CODE,
    FILE_DEBUG,         /* separate debug data, by build id or debug link */
    FILE_SHARED_DEBUG,  /* debug data that dwz moved to a common file */
    FILE_ROLES,
} FileRole;

/* File numbers start at 1. This value means that a file is gone, or not ELF. */
#define NO_FILE 0

#define MAX_FILE_SIZE (4LL << 30)

/*
 * Whether a mapping's name is a path, unlike "[vdso]" or "//anon". For each
 * such mapping the guest sends the file, and then a MESSAGE_MAPPED.
 */
static inline bool names_a_file(const char *name)
{
    return name[0] == '/' && name[1] != '/';
}

#endif
