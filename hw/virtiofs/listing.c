/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Directory listings, sorted by name so that they are the same on every host */

#include "qemu/osdep.h"
#include "qemu/cutils.h"
#include <dirent.h>
#include "virtio-fs.h"

/*
 * The limit on memory for all the listings that a guest has open in one share
 */
#define MAX_LISTING_BYTES GiB
/* The estimated memory that a name takes in addition to its text */
#define BYTES_PER_NAME 32

void fs_drop_listing(VirtIOFS *fs, FSHandle *handle)
{
    g_clear_pointer(&handle->listing, g_ptr_array_unref);
    fs->listing_bytes -= handle->listing_bytes;
    handle->listing_bytes = 0;
}

static int add_names(VirtIOFS *fs, FSHandle *handle, DIR *directory)
{
    rewinddir(directory);
    while (fs->listing_bytes < MAX_LISTING_BYTES) {
        const struct dirent *entry;
        size_t bytes;

        errno = 0;
        entry = readdir(directory);
        if (!entry) {
            return -errno;
        }
        bytes = strlen(entry->d_name) + BYTES_PER_NAME;
        g_ptr_array_add(handle->listing, g_strdup(entry->d_name));
        handle->listing_bytes += bytes;
        fs->listing_bytes += bytes;
    }
    return -ENOMEM;
}

static int read_listing(VirtIOFS *fs, FSHandle *handle)
{
    int fd = qemu_dup(handle->fd);
    DIR *directory;
    int result = 0;

    if (fd < 0) {
        return -errno;
    }
    directory = fdopendir(fd);

    if (!directory) {
        result = -errno;
        close(fd);
        return result;
    }
    fs_drop_listing(fs, handle);
    handle->listing = g_ptr_array_new_with_free_func(g_free);
    if (!handle->node->is_opaque) {
        result = add_names(fs, handle, directory);
    }
    closedir(directory);
    g_ptr_array_sort(handle->listing, (GCompareFunc)qemu_pstrcmp0);
    if (result < 0) {
        fs_drop_listing(fs, handle);
    }
    return result;
}

/* Returns false if the name has gone since the listing was read. */
static bool fill_dirent(FSRequest *request, const char *name,
                        struct fuse_dirent *entry)
{
    /* Don't reveal the share's parent: ".." of the root is the root. */
    bool is_above = request->node->number == FUSE_ROOT_ID &&
                    !strcmp(name, "..");
    struct statx status;
    int result = fs_statx(request->handle->fd, is_above ? "" : name, &status);

    if (result < 0) {
        /* A directory can be readable and yet not searchable. */
        entry->ino = UINT32_MAX;
        entry->type = DT_UNKNOWN;
        return result != -ENOENT;
    }
    fs_view_apply(&status);
    entry->ino = fs_inode_number(request->fs, &status);
    entry->type = IFTODT(status.stx_mode);
    return true;
}

ssize_t fs_readdir(FSRequest *request)
{
    const struct fuse_read_in *in = &request->in.read;
    size_t room = MIN(MIN(in->size, FS_MAX_TRANSFER), fs_request_room(request));
    FSHandle *handle = request->handle;
    g_autofree char *answer = g_malloc0(room);
    size_t size = 0;

    if (!in->offset || !handle->listing) {
        int result = read_listing(request->fs, handle);

        if (result < 0) {
            return result;
        }
    }
    for (uint64_t i = in->offset; i < handle->listing->len; i++) {
        const char *name = handle->listing->pdata[i];
        struct fuse_dirent entry = { .off = i + 1, .namelen = strlen(name) };

        if (size + FUSE_DIRENT_SIZE(&entry) > room) {
            break;
        }
        if (fill_dirent(request, name, &entry)) {
            memcpy(answer + size, &entry, FUSE_NAME_OFFSET);
            memcpy(answer + size + FUSE_NAME_OFFSET, name, entry.namelen);
            size += FUSE_DIRENT_SIZE(&entry);
        }
    }
    return fs_request_answer(request, answer, size);
}
