/*
 * owner_uid and owner_gid: who the user that runs QEMU is to the guest
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef QEMU_9P_OWNER_H
#define QEMU_9P_OWNER_H

#include "fsdev/file-op-9p.h"
#include "qemu/option.h"

static inline void v9fs_owner_parse(QemuOpts *opts, FsDriverEntry *fse)
{
    fse->owner_uid = qemu_opt_get_number(opts, "owner_uid", geteuid());
    fse->owner_gid = qemu_opt_get_number(opts, "owner_gid", getegid());
}

static inline void v9fs_owner_to_guest(const FsContext *ctx, struct stat *stbuf)
{
    if (stbuf->st_uid == geteuid()) {
        stbuf->st_uid = ctx->owner_uid;
    }
    if (stbuf->st_gid == getegid()) {
        stbuf->st_gid = ctx->owner_gid;
    }
}

static inline void v9fs_owner_to_host(const FsContext *ctx, FsCred *cred)
{
    if (cred->fc_uid == ctx->owner_uid) {
        cred->fc_uid = geteuid();
    }
    if (cred->fc_gid == ctx->owner_gid) {
        cred->fc_gid = getegid();
    }
}

#endif
