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
        if (!memcmp(&g_array_index(files, FSFileId, i), &id, sizeof(id))) {
            return true;
        }
    }
    return false;
}

static void add_file(GArray *files, const char *path)
{
    struct statx status;

    if (!fs_status(AT_FDCWD, path, &status)) {
        FSFileId id = fs_file_id(&status);

        g_array_append_val(files, id);
    }
}

/* Pins each directory and link through which @path leads, and its end. */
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

/* Colons part the paths of @list, in which %XX stands for any byte. */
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

int fs_guard_name(const VirtIOFS *fs, const FSNode *directory, const char *name)
{
    struct statx status;

    if (!fs_status(directory->fd, name, &status) &&
        contains(fs->pinned_files, fs_file_id(&status))) {
        return -EBUSY;
    }
    return 0;
}

int fs_log_if_link(const VirtIOFS *fs, int fd, const char *name)
{
    struct statx status;
    LinkLogEntry entry;

    if (fs->link_log_fd < 0 || fs_status(fd, name, &status) ||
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

mode_t fs_harmless_mode(mode_t mode)
{
    return mode & ~(S_ISUID | (S_ISDIR(mode) ? 0 : S_ISGID));
}

/* The host's kernel would do this at a write, but not for root. */
void fs_drop_privileges(int fd)
{
    struct statx status;

    if (!fs_status(fd, "", &status) &&
        status.stx_mode != fs_harmless_mode(status.stx_mode)) {
        chmod(fs_proc_path(fd).text,
              fs_harmless_mode(status.stx_mode) & ALLPERMS);
    }
}
