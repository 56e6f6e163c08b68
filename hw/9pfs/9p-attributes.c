/*
 * On a repeatable machine: hide what only the host's file system decides
 *
 * Files are numbered as the guest meets them. A file's time of modification is
 * an input, since make and Python rely on it. What the guest changes gets the
 * host's time on the host, and shows the guest's time to the guest.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/timer.h"
#include "qemu/units.h"
#include "9p-strict.h"

#define BLOCK_BYTES 4096
#define DISK_BLOCKS (TiB / BLOCK_BYTES)

typedef struct File {
    dev_t device;
    ino_t inode;
    uint64_t number;
    int64_t date;       /* of the guest's last change, or 0 */
} File;

static FileOperations next;
static GHashTable *files;
static uint64_t last_number;
static int64_t first_date;

static guint hash_file(const void *opaque)
{
    const File *file = opaque;

    return file->inode ^ file->device;
}

static gboolean is_same_file(const void *one, const void *other)
{
    const File *a = one, *b = other;

    return a->inode == b->inode && a->device == b->device;
}

static File *file_of(const struct stat *status)
{
    File key = { status->st_dev, status->st_ino };
    File *file = g_hash_table_lookup(files, &key);

    if (!file) {
        key.number = ++last_number;
        file = g_memdup2(&key, sizeof(key));
        g_hash_table_add(files, file);
    }
    return file;
}

static void disguise(struct stat *status)
{
    const File *file = file_of(status);

    status->st_dev = 0;
    status->st_ino = file->number;
    if (file->date) {
        status->st_mtim.tv_sec = file->date / NANOSECONDS_PER_SECOND;
        status->st_mtim.tv_nsec = file->date % NANOSECONDS_PER_SECOND;
    }
    status->st_atim = status->st_ctim = status->st_mtim;
    if (S_ISDIR(status->st_mode)) {
        status->st_size = BLOCK_BYTES;
        status->st_nlink = 1;
    }
    status->st_blksize = BLOCK_BYTES;
    status->st_blocks = DIV_ROUND_UP(status->st_size, BLOCK_BYTES) *
                        (BLOCK_BYTES / 512);
}

static int fixed_lstat(FsContext *ctx, V9fsPath *path, struct stat *status)
{
    if (next.lstat(ctx, path, status)) {
        return -1;
    }
    disguise(status);
    return 0;
}

static int fixed_fstat(FsContext *ctx, int type, V9fsFidOpenState *file,
                       struct stat *status)
{
    if (next.fstat(ctx, type, file, status)) {
        return -1;
    }
    disguise(status);
    return 0;
}

static int fixed_statfs(FsContext *ctx, V9fsPath *path, struct statfs *status)
{
    *status = (struct statfs) {
        .f_bsize = BLOCK_BYTES, .f_namelen = NAME_MAX,
        .f_blocks = DISK_BLOCKS, .f_files = DISK_BLOCKS,
        .f_bfree = DISK_BLOCKS, .f_bavail = DISK_BLOCKS, .f_ffree = DISK_BLOCKS,
    };
    return 0;
}

static ssize_t fixed_lgetxattr(FsContext *ctx, V9fsPath *path, const char *name,
                               void *value, size_t size)
{
    ssize_t length = next.lgetxattr(ctx, path, name, value, size);

    if (length < 0 && errno == ENOTSUP) {
        errno = ENODATA;
    }
    return length;
}

static int fixed_init(FsContext *ctx, Error **errp)
{
    int result = next.init(ctx, errp);

    ctx->exops.get_st_gen = NULL;
    return result;
}

/* Each of these notes a change unless @result tells of a failure. */
static int date_open_file(int result, int fd, int64_t date)
{
    struct stat status;

    if (result >= 0 && !fstat(fd, &status)) {
        file_of(&status)->date = date;
    }
    return result;
}

static int date_path(int result, FsContext *ctx, V9fsPath *path, int64_t date)
{
    int fd = v9fs_descriptor_of(ctx, path, O_RDONLY);
    struct stat status;

    if (fd >= 0) {
        return date_open_file(result, fd, date);
    }
    if (result >= 0 && !next.lstat(ctx, path, &status)) {
        file_of(&status)->date = date;
    }
    return result;
}

static int changed(int result, FsContext *ctx, V9fsPath *path)
{
    return date_path(result, ctx, path, pmu_clock_date());
}

/* Only some file systems give a new file the inode of a deleted one. */
static int created(int result, FsContext *ctx, V9fsPath *directory,
                   const char *name)
{
    g_autofree char *path = g_strconcat(directory->data, "/", name, NULL);
    V9fsPath file = { .data = path };
    struct stat status;

    if (result >= 0 && !next.lstat(ctx, &file, &status)) {
        g_hash_table_remove(files, &(File) { status.st_dev, status.st_ino });
        file_of(&status)->date = pmu_clock_date();
    }
    return changed(result, ctx, directory);
}

static ssize_t noted_pwritev(FsContext *ctx, V9fsFidOpenState *file,
                             const struct iovec *iov, int count, off_t offset)
{
    return date_open_file(next.pwritev(ctx, file, iov, count, offset), file->fd,
                          pmu_clock_date());
}

static int noted_open(FsContext *ctx, V9fsPath *path, int flags,
                      V9fsFidOpenState *file)
{
    int fd = next.open(ctx, path, flags, file);

    return flags & O_TRUNC ? date_open_file(fd, fd, pmu_clock_date()) : fd;
}

static int noted_truncate(FsContext *ctx, V9fsPath *path, off_t size)
{
    return changed(next.truncate(ctx, path, size), ctx, path);
}

static int noted_utimensat(FsContext *ctx, V9fsPath *path,
                           const struct timespec *times)
{
    struct timespec ours[] = { times[0], times[1] };
    int64_t now = pmu_clock_date();
    int64_t date = 0;

    if (times[1].tv_nsec == UTIME_OMIT) {
        return next.utimensat(ctx, path, times);
    }
    if (times[1].tv_nsec == UTIME_NOW) {
        date = now;
    } else if (times[1].tv_sec >= first_date / NANOSECONDS_PER_SECOND &&
               times[1].tv_sec <= now / NANOSECONDS_PER_SECOND + 1 &&
               (uint64_t)times[1].tv_nsec < NANOSECONDS_PER_SECOND) {
        /* It comes from the guest's clock, which means nothing to the host. */
        date = times[1].tv_sec * NANOSECONDS_PER_SECOND + times[1].tv_nsec;
        ours[0].tv_nsec = ours[1].tv_nsec = UTIME_NOW;
    }
    return date_path(next.utimensat(ctx, path, ours), ctx, path, date);
}

static int noted_open2(FsContext *ctx, V9fsPath *directory, const char *name,
                       int flags, FsCred *cred, V9fsFidOpenState *file)
{
    return created(next.open2(ctx, directory, name, flags, cred, file), ctx,
                   directory, name);
}

static int noted_mkdir(FsContext *ctx, V9fsPath *directory, const char *name,
                       FsCred *cred)
{
    return created(next.mkdir(ctx, directory, name, cred), ctx, directory,
                   name);
}

static int noted_mknod(FsContext *ctx, V9fsPath *directory, const char *name,
                       FsCred *cred)
{
    return created(next.mknod(ctx, directory, name, cred), ctx, directory,
                   name);
}

static int noted_symlink(FsContext *ctx, const char *target,
                         V9fsPath *directory, const char *name, FsCred *cred)
{
    return created(next.symlink(ctx, target, directory, name, cred), ctx,
                   directory, name);
}

static int noted_link(FsContext *ctx, V9fsPath *target, V9fsPath *directory,
                      const char *name)
{
    return changed(next.link(ctx, target, directory, name), ctx, directory);
}

static int noted_unlinkat(FsContext *ctx, V9fsPath *directory, const char *name,
                          int flags)
{
    return changed(next.unlinkat(ctx, directory, name, flags), ctx, directory);
}

static int noted_renameat(FsContext *ctx, V9fsPath *old_directory,
                          const char *old_name, V9fsPath *new_directory,
                          const char *new_name)
{
    int result = next.renameat(ctx, old_directory, old_name, new_directory,
                               new_name);

    return changed(changed(result, ctx, old_directory), ctx, new_directory);
}

void v9fs_override_for_attributes(FileOperations *ops)
{
    files = g_hash_table_new_full(hash_file, is_same_file, g_free, NULL);
    first_date = pmu_clock_date();
    next = *ops;
    ops->init = fixed_init;
    ops->lstat = fixed_lstat;
    ops->fstat = fixed_fstat;
    ops->statfs = fixed_statfs;
    ops->lgetxattr = fixed_lgetxattr;
    ops->pwritev = noted_pwritev;
    ops->open = noted_open;
    ops->truncate = noted_truncate;
    ops->utimensat = noted_utimensat;
    ops->open2 = noted_open2;
    ops->mkdir = noted_mkdir;
    ops->mknod = noted_mknod;
    ops->symlink = noted_symlink;
    ops->link = noted_link;
    ops->unlinkat = noted_unlinkat;
    ops->renameat = noted_renameat;
}
