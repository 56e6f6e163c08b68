/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keep a list of the files that "perf record" writes, for the guest's init
 *
 * Init saves the symbol maps of JIT compilers beside each recording. To find
 * the recordings itself, it would have to intercept programs or search the
 * share.
 */

#include "qemu/osdep.h"
#include <linux/limits.h>
#include "virtio-fs.h"

#define MAGIC "PERFILE2"
#define MAX_RECORDINGS 4096

/*
 * perf writes the file header in a write of its own, whose length equals the
 * header's size field. A program that copies a recording writes more at once.
 */
static bool is_perf_header(const FSWritten *written)
{
    return !written->offset && written->size >= 16 &&
           !memcmp(written->start, MAGIC, strlen(MAGIC)) &&
           ldq_le_p(written->start + strlen(MAGIC)) == written->size;
}

void fs_note_recording(VirtIOFS *fs, const FSWritten *written)
{
    g_autofree char *root = NULL, *path = NULL;
    const char *relative;

    if (!is_perf_header(written) || fs->recordings->len == MAX_RECORDINGS) {
        return;
    }
    root = fs_host_path(fs->root_fd);
    path = fs_host_path(written->fd);
    if (!g_str_has_prefix(path, root)) {
        return;
    }
    relative = g_path_skip_root(path + strlen(root)) ?: path + strlen(root);
    if (!g_ptr_array_find_with_equal_func(fs->recordings, relative, g_str_equal,
                                          NULL)) {
        g_ptr_array_add(fs->recordings, g_strdup(relative));
    }
}

GString *fs_list_recordings(const VirtIOFS *fs)
{
    GString *list = g_string_new(NULL);

    for (unsigned i = 0; i < fs->recordings->len; i++) {
        const char *path = fs->recordings->pdata[i];

        if (list->len + strlen(path) < XATTR_SIZE_MAX) {
            g_string_append_len(list, path, strlen(path) + 1);
        }
    }
    return list;
}
