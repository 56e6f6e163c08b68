/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Extended attributes
 *
 * The guest has access to the "user" namespace only. The other namespaces mean
 * something to the host's kernel: "security.capability" is as powerful as a
 * setuid bit.
 */

#include "qemu/osdep.h"
#include <linux/limits.h>
#include <sys/xattr.h>
#include "accel/repeatable.h"
#include "virtio-fs.h"

/* Reading this virtual attribute lists the perf recordings in the share. */
#define RECORDINGS "trusted.perf-recordings"

static bool is_user_xattr(const char *name)
{
    return g_str_has_prefix(name, "user.");
}

/* A size of 0 asks how much room the value would take. */
static ssize_t answer_with_value(FSRequest *request, const void *value,
                                 size_t size)
{
    struct fuse_getxattr_out out = { .size = size };

    if (!request->in.getxattr.size) {
        return fs_request_answer(request, &out, sizeof(out));
    }
    if (size > request->in.getxattr.size) {
        return -ERANGE;
    }
    return fs_request_answer(request, value, size);
}

ssize_t fs_getxattr(FSRequest *request)
{
    g_autofree char *value = NULL;
    ssize_t size;

    /*
     * After ENOSYS the guest stops asking. Overlayfs would ask for each file.
     */
    if (request->fs->is_immutable) {
        return -ENOSYS;
    }
    if (g_str_equal(request->strings[0], RECORDINGS)) {
        g_autoptr(GString) list = fs_list_recordings(request->fs);

        return answer_with_value(request, list->str, list->len);
    }
    if (!is_user_xattr(request->strings[0])) {
        return -EOPNOTSUPP;
    }
    value = g_malloc(XATTR_SIZE_MAX);
    size = fs_result(getxattr(fs_proc_path(request->node->fd).text,
                              request->strings[0], value, XATTR_SIZE_MAX));
    if (size == -EOPNOTSUPP && pmu_repeatable) {
        return -ENODATA;
    }
    return size < 0 ? size : answer_with_value(request, value, size);
}

ssize_t fs_listxattr(FSRequest *request)
{
    g_autoptr(GString) shown = g_string_new(NULL);
    g_autofree char *names = g_malloc(XATTR_LIST_MAX);
    ssize_t size;

    if (request->fs->is_immutable) {
        return -ENOSYS;
    }
    size = listxattr(fs_proc_path(request->node->fd).text, names,
                     XATTR_LIST_MAX);
    if (size < 0 && errno != EOPNOTSUPP) {
        return -errno;
    }
    for (ssize_t at = 0; at < size; at += strlen(names + at) + 1) {
        if (is_user_xattr(names + at)) {
            g_string_append_len(shown, names + at, strlen(names + at) + 1);
        }
    }
    return answer_with_value(request, shown->str, shown->len);
}

ssize_t fs_setxattr(FSRequest *request)
{
    if (!is_user_xattr(request->strings[0])) {
        return -EOPNOTSUPP;
    }
    return fs_result(setxattr(fs_proc_path(request->node->fd).text,
                              request->strings[0], request->rest,
                              request->rest_size, request->in.setxattr.flags));
}

ssize_t fs_removexattr(FSRequest *request)
{
    if (!is_user_xattr(request->strings[0])) {
        return -EOPNOTSUPP;
    }
    return fs_result(removexattr(fs_proc_path(request->node->fd).text,
                                 request->strings[0]));
}
