/*
 * owner_is_root=on: the user who runs QEMU is root to the guest
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef QEMU_9P_OWNER_H
#define QEMU_9P_OWNER_H

#include "fsdev/file-op-9p.h"

static inline void v9fs_owner_to_guest(const FsContext *ctx, struct stat *stbuf)
{
    if (ctx->export_flags & V9FS_OWNER_IS_ROOT) {
        stbuf->st_uid = stbuf->st_uid == geteuid() ? 0 : stbuf->st_uid;
        stbuf->st_gid = stbuf->st_gid == getegid() ? 0 : stbuf->st_gid;
    }
}

static inline void v9fs_owner_to_host(const FsContext *ctx, FsCred *cred)
{
    if (ctx->export_flags & V9FS_OWNER_IS_ROOT) {
        cred->fc_uid = cred->fc_uid ?: geteuid();
        cred->fc_gid = cred->fc_gid ?: getegid();
    }
}

#endif
