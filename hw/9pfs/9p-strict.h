/*
 * strict=on: an export that is as safe for a caching client as a local disk
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef QEMU_9P_STRICT_H
#define QEMU_9P_STRICT_H

#include "accel/pmu/repeatable.h"
#include "9p.h"

/*
 * A strict export serves a request in the thread that submits it. That saves
 * four changes of thread, the client can't cancel a write, and the operations
 * may look at the table of fids. Only fsync takes long enough for a worker,
 * and a repeatable machine has to wait for that too.
 */
static inline bool v9fs_needs_worker(const V9fsPDU *pdu)
{
    return !(pdu->s->ctx.export_flags & V9FS_STRICT) ||
           (pdu->id == P9_TFSYNC && !pmu_repeatable);
}

/*
 * Linux takes the size in a reply to stat() for that of its inode, and drops
 * what it has cached beyond it. So it learns the size only at a look-up, which
 * it repeats whenever a file isn't in use.
 */
static inline bool v9fs_withholds_size(const V9fsPDU *pdu, mode_t mode)
{
    return pdu->s->ctx.export_flags & V9FS_STRICT && S_ISREG(mode);
}

/* Lays these sets of operations over those of the "local" driver. */
bool v9fs_strict_realize(V9fsState *s, Error **errp);
void v9fs_override_for_open_files(FileOperations *ops);
void v9fs_override_for_times(FileOperations *ops);
void v9fs_override_for_lost_writes(FileOperations *ops);
void v9fs_override_for_listings(FileOperations *ops);
void v9fs_override_for_attributes(FileOperations *ops);

/* That of the request's fid, if it is open for at least @access, or -1. */
int v9fs_descriptor_of(FsContext *ctx, const V9fsPath *path, int access);

/* A fid that has the file @status open for at least @access, or NULL. */
V9fsFidState *v9fs_find_open_file(FsContext *ctx, const struct stat *status,
                                  int access);

#endif
