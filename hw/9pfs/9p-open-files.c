/*
 * strict=on: a file that is open stays usable, whatever becomes of its name
 *
 * The "local" driver finds a file anew for each change of its attributes. That
 * fails once the name has gone, reaches another file once it has been reused,
 * and can't truncate a new file whose mode forbids writing.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "9p-owner.h"
#include "9p-strict.h"

static FileOperations next;

static GList *all_fids(FsContext *ctx)
{
    return g_hash_table_get_values(container_of(ctx, V9fsState, ctx)->fids);
}

static bool is_open_for(const V9fsFidState *fid, int access)
{
    return fid->fid_type == P9_FID_FILE && fid->fs.fd >= 0 &&
           (access == O_RDONLY || (fid->open_flags & O_ACCMODE) != O_RDONLY);
}

V9fsFidState *v9fs_find_open_file(FsContext *ctx, const struct stat *status,
                                  int access)
{
    g_autoptr(GList) fids = all_fids(ctx);

    for (GList *item = fids; item; item = item->next) {
        V9fsFidState *fid = item->data;
        struct stat other;

        if (is_open_for(fid, access) && !fstat(fid->fs.fd, &other) &&
            other.st_dev == status->st_dev && other.st_ino == status->st_ino) {
            return fid;
        }
    }
    return NULL;
}

/* The server passes the very path that is in the request's fid. */
int v9fs_descriptor_of(FsContext *ctx, const V9fsPath *path, int access)
{
    g_autoptr(GList) fids = all_fids(ctx);

    for (GList *item = fids; item; item = item->next) {
        V9fsFidState *fid = item->data;

        if (&fid->path == path && is_open_for(fid, access)) {
            return fid->fs.fd;
        }
    }
    return -1;
}

static int open_file_chmod(FsContext *ctx, V9fsPath *path, FsCred *cred)
{
    int fd = v9fs_descriptor_of(ctx, path, O_RDONLY);

    return fd < 0 ? next.chmod(ctx, path, cred) : fchmod(fd, cred->fc_mode);
}

static int open_file_chown(FsContext *ctx, V9fsPath *path, FsCred *cred)
{
    int fd = v9fs_descriptor_of(ctx, path, O_RDONLY);

    if (fd < 0) {
        return next.chown(ctx, path, cred);
    }
    v9fs_owner_to_host(ctx, cred);
    return fchown(fd, cred->fc_uid, cred->fc_gid);
}

static int open_file_utimensat(FsContext *ctx, V9fsPath *path,
                               const struct timespec *times)
{
    int fd = v9fs_descriptor_of(ctx, path, O_RDONLY);

    return fd < 0 ? next.utimensat(ctx, path, times) : futimens(fd, times);
}

static int open_file_truncate(FsContext *ctx, V9fsPath *path, off_t size)
{
    int fd = v9fs_descriptor_of(ctx, path, O_WRONLY);

    return fd < 0 ? next.truncate(ctx, path, size) : ftruncate(fd, size);
}

/* Linux goes on using the fid by which it looked the file up. */
static void tie_fids_to_file(FsContext *ctx, const char *path,
                             const V9fsFidState *opened)
{
    g_autoptr(GList) fids = all_fids(ctx);

    for (GList *item = fids; item; item = item->next) {
        V9fsFidState *fid = item->data;
        int fd;

        if (fid->fid_type != P9_FID_NONE || g_strcmp0(fid->path.data, path)) {
            continue;
        }
        fd = qemu_dup(opened->fs.fd);
        if (fd >= 0) {
            fid->fid_type = P9_FID_FILE;
            fid->fs.fd = fd;
            fid->open_flags = opened->open_flags;
            fid->flags |= FID_NON_RECLAIMABLE;
            total_open_fd++;
        }
    }
}

static int open_file_renameat(FsContext *ctx, V9fsPath *old_directory,
                              const char *old_name, V9fsPath *new_directory,
                              const char *new_name)
{
    g_autofree char *target = g_strconcat(new_directory->data, "/", new_name,
                                          NULL);
    V9fsPath path = { .data = target };
    V9fsFidState *replaced = NULL;
    struct stat status;

    if (!next.lstat(ctx, &path, &status)) {
        replaced = v9fs_find_open_file(ctx, &status, O_RDONLY);
    }
    if (next.renameat(ctx, old_directory, old_name, new_directory, new_name)) {
        return -1;
    }
    if (replaced) {
        replaced->flags |= FID_NON_RECLAIMABLE;
        tie_fids_to_file(ctx, target, replaced);
    }
    return 0;
}

void v9fs_override_for_open_files(FileOperations *ops)
{
    next = *ops;
    ops->chmod = open_file_chmod;
    ops->chown = open_file_chown;
    ops->utimensat = open_file_utimensat;
    ops->truncate = open_file_truncate;
    ops->renameat = open_file_renameat;
}
