/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a guest may not do even inside a writable share
 */

#include "qemu/osdep.h"
#include <sys/param.h>
#include "qapi/error.h"
#include "qemu/qemu-link-log.h"
#include "virtio-fs.h"

static bool contains(const GArray *files, FSFileId id)
{
    for (unsigned i = 0; i < files->len; i++) {
        if (fs_file_id_equal(&g_array_index(files, FSFileId, i), &id)) {
            return true;
        }
    }
    return false;
}

static void add_file(GArray *files, const char *path)
{
    struct statx status;

    if (!fs_statx(AT_FDCWD, path, &status)) {
        FSFileId id = fs_file_id(&status);

        g_array_append_val(files, id);
    }
}

/* Pin the file at @path, and each directory and link that leads to it. */
static void pin_path(VirtIOFS *fs, const char *path, int *links_left)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *target = g_file_read_link(path, NULL);

    add_file(fs->pinned_files, path);
    if (strcmp(parent, path)) {
        pin_path(fs, parent, links_left);
    }
    if (target && --*links_left > 0) {
        g_autofree char *next =
            g_build_filename(*target == '/' ? "" : parent, target, NULL);

        pin_path(fs, next, links_left);
    }
}

/* @list has paths separated by colons, in which %XX escapes a byte. */
static bool add_paths(VirtIOFS *fs, const char *list, bool protects,
                      Error **errp)
{
    g_auto(GStrv) items = g_strsplit(list ?: "", ":", 0);

    for (char **item = items; *item; item++) {
        g_autofree char *path = g_uri_unescape_string(*item, NULL);
        g_autofree char *resolved = path ? realpath(path, NULL) : NULL;
        int links_left = MAXSYMLINKS;

        if (!resolved) {
            error_setg_errno(errp, path ? errno : EINVAL, "cannot find %s",
                             *item);
            return false;
        }
        pin_path(fs, path, &links_left);
        if (protects) {
            add_file(fs->protected_files, resolved);
        }
    }
    return true;
}

static bool open_link_log(VirtIOFS *fs, Error **errp)
{
    if (fs->link_log_path) {
        fs->link_log_fd = qemu_create(fs->link_log_path, O_WRONLY | O_APPEND,
                                      0666, errp);
    }
    return !fs->link_log_path || fs->link_log_fd >= 0;
}

bool fs_guard_init(VirtIOFS *fs, Error **errp)
{
    fs->protected_files = g_array_new(false, false, sizeof(FSFileId));
    fs->pinned_files = g_array_new(false, false, sizeof(FSFileId));
    fs->link_log_fd = -1;
    if (!add_paths(fs, fs->protected_paths, true, errp) ||
        !add_paths(fs, fs->pinned_paths, false, errp) ||
        !open_link_log(fs, errp)) {
        fs_guard_free(fs);
        return false;
    }
    return true;
}

void fs_guard_free(VirtIOFS *fs)
{
    g_array_unref(fs->protected_files);
    g_array_unref(fs->pinned_files);
    if (fs->link_log_fd >= 0) {
        close(fs->link_log_fd);
    }
}

bool fs_is_protected(const VirtIOFS *fs, FSFileId id)
{
    return contains(fs->protected_files, id);
}

bool fs_is_pinned(const VirtIOFS *fs, const FSNode *directory, const char *name)
{
    struct statx status;

    return !fs_statx(directory->fd, name, &status) &&
           contains(fs->pinned_files, fs_file_id(&status));
}

int fs_log_if_link(const VirtIOFS *fs, int fd, const char *name)
{
    struct statx status;
    LinkLogEntry entry;

    if (fs->link_log_fd < 0 || fs_statx(fd, name, &status) ||
        !link_log_lists(&status)) {
        return 0;
    }
    entry = link_log_entry(&status, fs->root_inode);
    if (qemu_write_full(fs->link_log_fd, &entry, sizeof(entry)) !=
        sizeof(entry)) {
        return -errno;
    }
    return 0;
}

mode_t fs_without_setid(mode_t mode)
{
    return mode & ~(S_ISUID | (S_ISDIR(mode) ? 0 : S_ISGID));
}

/* The host's kernel clears these bits on a write, unless QEMU runs as root. */
void fs_clear_setid(int fd)
{
    struct statx status;

    if (!fs_statx(fd, "", &status) &&
        status.stx_mode != fs_without_setid(status.stx_mode)) {
        chmod(fs_proc_path(fd).text,
              fs_without_setid(status.stx_mode) & ALLPERMS);
    }
}
