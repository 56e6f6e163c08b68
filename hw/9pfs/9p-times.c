/*
 * strict=on: date each change by the clock, not by the host's last tick
 *
 * The host's own times are up to a tick old. A file could then seem older than
 * a reading of the guest's clock that came before it, or as old as its input.
 * Only a file's owner may choose its time, so the others keep the host's.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "9p-strict.h"

static FileOperations next;

static struct timespec now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_REALTIME, &time);
    return time;
}

#define MODIFIED_NOW ((struct timespec[]) { { .tv_nsec = UTIME_OMIT }, now() })

static ssize_t dated_pwritev(FsContext *ctx, V9fsFidOpenState *file,
                             const struct iovec *iov, int count, off_t offset)
{
    ssize_t written = next.pwritev(ctx, file, iov, count, offset);

    if (written > 0) {
        futimens(file->fd, MODIFIED_NOW);
    }
    return written;
}

static int dated_open2(FsContext *ctx, V9fsPath *directory, const char *name,
                       int flags, FsCred *cred, V9fsFidOpenState *file)
{
    int fd = next.open2(ctx, directory, name, flags, cred, file);

    if (fd >= 0) {
        futimens(fd, MODIFIED_NOW);
    }
    return fd;
}

static int dated_truncate(FsContext *ctx, V9fsPath *path, off_t size)
{
    if (next.truncate(ctx, path, size)) {
        return -1;
    }
    next.utimensat(ctx, path, MODIFIED_NOW);
    return 0;
}

static int dated_utimensat(FsContext *ctx, V9fsPath *path,
                           const struct timespec *times)
{
    if (next.utimensat(ctx, path, times)) {
        return -1;
    }
    if (times[1].tv_nsec == UTIME_NOW) {
        next.utimensat(ctx, path, MODIFIED_NOW);
    }
    return 0;
}

void v9fs_override_for_times(FileOperations *ops)
{
    next = *ops;
    ops->pwritev = dated_pwritev;
    ops->open2 = dated_open2;
    ops->truncate = dated_truncate;
    ops->utimensat = dated_utimensat;
}
