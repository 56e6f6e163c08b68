/*
 * strict=on: a write that fails costs no other file
 *
 * A client that caches writes hears of a failure after write() has returned,
 * and Linux doesn't pass it on at close(). The program takes its file for
 * whole, and goes on to replace or delete the original.
 *
 * So a failure is announced to the monitor, and from then on no strict export
 * renames or links anything, or deletes or shortens a file that is whole.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qapi/qapi-events-fsdev.h"
#include "9p-strict.h"
#include "9p-local.h"
#include "9p-util.h"

/* A file whose name went to one that is open, and so may yet turn out cut. */
typedef struct Replaced {
    struct stat successor;
    int directory;
    char *name;
    char *hidden_name;
} Replaced;

static FileOperations next;
static int first_error;
static GHashTable *cut_files;   /* the keys are from identity_of() */
static GList *replaced_files;

static char *identity_of(const struct stat *status)
{
    return g_strdup_printf("%ju:%ju", (uintmax_t)status->st_dev,
                           (uintmax_t)status->st_ino);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool successor_has_name(const Replaced *old)
{
    struct stat status;

    return !fstatat(old->directory, old->name, &status, AT_SYMLINK_NOFOLLOW) &&
           is_same_file(&status, &old->successor);
}

static void settle_replaced(const struct stat *successor, bool is_whole)
{
    for (GList *item = replaced_files, *rest; item; item = rest) {
        Replaced *old = item->data;

        rest = item->next;
        if (!is_same_file(&old->successor, successor)) {
            continue;
        }
        if (is_whole) {
            unlinkat(old->directory, old->hidden_name, 0);
        } else if (successor_has_name(old)) {
            renameat(old->directory, old->hidden_name, old->directory,
                     old->name);
        }
        replaced_files = g_list_delete_link(replaced_files, item);
        close(old->directory);
        g_free(old->name);
        g_free(old->hidden_name);
        g_free(old);
    }
}

static void note_failure(FsContext *ctx, int fd)
{
    int error = errno;
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autofree char *path = g_file_read_link(link, NULL);
    struct stat status = {};

    first_error = first_error ?: error;
    fstat(fd, &status);
    if (g_hash_table_add(cut_files, identity_of(&status))) {
        qapi_event_send_fsdev_write_failed(path ?: ctx->fs_root,
                                           strerror(error));
    }
    settle_replaced(&status, false);
    errno = error;
}

static ssize_t guarded_pwritev(FsContext *ctx, V9fsFidOpenState *file,
                               const struct iovec *iov, int count, off_t offset)
{
    ssize_t written = next.pwritev(ctx, file, iov, count, offset);

    if (written < 0 && errno != EINTR) {
        note_failure(ctx, file->fd);
    }
    return written;
}

static int guarded_close(FsContext *ctx, V9fsFidOpenState *file)
{
    struct stat status;
    int copy;

    if ((fcntl(file->fd, F_GETFL) & O_ACCMODE) != O_RDONLY) {
        /* The host may cache too, as on NFS, where any close() tells. */
        copy = qemu_dup(file->fd);
        if (copy >= 0 && close(copy)) {
            note_failure(ctx, file->fd);
        }
        if (replaced_files && !fstat(file->fd, &status) &&
            !v9fs_find_open_file(ctx, &status, O_WRONLY)) {
            settle_replaced(&status, true);
        }
    }
    return next.close(ctx, file);
}

static int refuse(void)
{
    errno = first_error;
    return -1;
}

static bool look_up(FsContext *ctx, const char *directory, const char *name,
                    struct stat *status)
{
    g_autofree char *path = g_build_path("/", directory, name, NULL);

    return !next.lstat(ctx, &(V9fsPath) { .data = path }, status);
}

/* Whether bytes beyond @size may be the only whole copy. @name may be NULL. */
static bool must_keep(FsContext *ctx, const char *directory, const char *name,
                      off_t size)
{
    g_autofree char *identity = NULL;
    struct stat status;

    if (!first_error || !look_up(ctx, directory, name, &status)) {
        return false;
    }
    identity = identity_of(&status);
    return S_ISREG(status.st_mode) && status.st_size > size &&
           !g_hash_table_contains(cut_files, identity);
}

static int guarded_truncate(FsContext *ctx, V9fsPath *path, off_t size)
{
    return must_keep(ctx, path->data, NULL, size)
           ? refuse() : next.truncate(ctx, path, size);
}

static int guarded_open(FsContext *ctx, V9fsPath *path, int flags,
                        V9fsFidOpenState *file)
{
    return flags & O_TRUNC && must_keep(ctx, path->data, NULL, 0)
           ? refuse() : next.open(ctx, path, flags, file);
}

static int guarded_unlinkat(FsContext *ctx, V9fsPath *directory,
                            const char *name, int flags)
{
    return must_keep(ctx, directory->data, name, 0)
           ? refuse() : next.unlinkat(ctx, directory, name, flags);
}

static int guarded_link(FsContext *ctx, V9fsPath *path, V9fsPath *directory,
                        const char *name)
{
    return first_error ? refuse() : next.link(ctx, path, directory, name);
}

/* A file system with no hard links has to go without. */
static Replaced *keep_under_hidden_name(FsContext *ctx, const char *directory,
                                        const char *name)
{
    static unsigned int count;
    g_autofree char *hidden = g_strdup_printf(".replaced-%d-%u", getpid(),
                                              count++);
    Replaced old = { .directory = local_opendir_nofollow(ctx, directory) };

    if (linkat(old.directory, name, old.directory, hidden, 0)) {
        close_preserve_errno(old.directory);
        return NULL;
    }
    old.name = g_strdup(name);
    old.hidden_name = g_steal_pointer(&hidden);
    return g_memdup2(&old, sizeof(old));
}

static int guarded_renameat(FsContext *ctx, V9fsPath *old_directory,
                            const char *old_name, V9fsPath *new_directory,
                            const char *new_name)
{
    Replaced *old = NULL;
    struct stat source;
    int error;

    if (first_error) {
        return refuse();
    }
    if (look_up(ctx, old_directory->data, old_name, &source) &&
        v9fs_find_open_file(ctx, &source, O_WRONLY)) {
        old = keep_under_hidden_name(ctx, new_directory->data, new_name);
        if (old) {
            old->successor = source;
            replaced_files = g_list_prepend(replaced_files, old);
        } else if (errno == ENOSPC || errno == EDQUOT) {
            return -1;
        }
    }
    if (!next.renameat(ctx, old_directory, old_name, new_directory, new_name)) {
        return 0;
    }
    error = errno;
    if (old) {
        settle_replaced(&source, true);
    }
    errno = error;
    return -1;
}

void v9fs_override_for_lost_writes(FileOperations *ops)
{
    cut_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    next = *ops;
    ops->pwritev = guarded_pwritev;
    ops->close = guarded_close;
    ops->truncate = guarded_truncate;
    ops->open = guarded_open;
    ops->unlinkat = guarded_unlinkat;
    ops->link = guarded_link;
    ops->renameat = guarded_renameat;
}
