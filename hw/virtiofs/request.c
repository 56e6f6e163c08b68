/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Complete a FUSE request, and report outcomes that depend on the host */

#include "qemu/osdep.h"
#include "accel/repeatable.h"
#include "qapi/qapi-events-virtio-fs.h"
#include "qemu/iov.h"
#include "trace.h"
#include "virtio-fs.h"

static size_t writable_size(const FSRequest *request)
{
    return iov_size(request->element.in_sg, request->element.in_num);
}

size_t fs_request_room(const FSRequest *request)
{
    size_t size = writable_size(request);

    return size - MIN(size, sizeof(struct fuse_out_header));
}

ssize_t fs_request_answer(FSRequest *request, const void *data, size_t size)
{
    if (size > fs_request_room(request)) {
        return -ERANGE;
    }
    return size ? iov_from_buf(request->element.in_sg, request->element.in_num,
                               sizeof(struct fuse_out_header), data, size) : 0;
}

void fs_note_disturbance(VirtIOFS *fs, const char *reason)
{
    if (pmu_repeatable && !fs->is_disturbed) {
        fs->is_disturbed = true;
        pmu_schedule_pace();
        qapi_event_send_virtio_fs_disturbed(reason);
    }
}

static bool is_host_resource_error(int error)
{
    return error == EDQUOT || error == EFBIG || error == EIO ||
           error == EMFILE || error == ENFILE || error == ENOMEM ||
           error == ENOSPC;
}

static void free_request(FSRequest *request)
{
    g_free(request->text);
    g_free(request);
}

void fs_request_finish(FSRequest *request, ssize_t result)
{
    VirtQueueElement *element = &request->element;
    VirtIOFS *fs = request->fs;
    struct fuse_out_header header = {
        .len = sizeof(header) + MAX(result, 0),
        .error = MIN(result, 0),
        .unique = request->header.unique,
    };

    trace_virtio_fs_answer(fs->tag, request->header.opcode,
                           request->header.nodeid, result);
    if (is_host_resource_error(-header.error)) {
        g_autofree char *reason = g_strconcat(
            "a call on a shared file failed: ", strerror(-header.error), NULL);

        fs_note_disturbance(fs, reason);
    }
    /* Some requests, such as FUSE_FORGET, take no answer. */
    if (writable_size(request) < sizeof(header)) {
        header.len = 0;
    } else {
        iov_from_buf(element->in_sg, element->in_num, 0, &header,
                     sizeof(header));
    }
    virtqueue_push(request->queue, element, header.len);
    virtio_notify(VIRTIO_DEVICE(fs), request->queue);
    free_request(request);
}

void fs_request_drop(FSRequest *request)
{
    virtqueue_detach_element(request->queue, &request->element, 0);
    free_request(request);
}
