/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The file system device of the virtio specification (1.2, section 5.11), with
 * its server inside QEMU. See docs/share.md.
 *
 * A request is served within the instruction that submits it. So the guest's
 * memory need not be shared with another process, and the host's timing stays
 * out of a repeatable machine.
 */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "standard-headers/linux/virtio_fs.h"
#include "virtio-fs.h"

/* The high-priority queue, and one request queue */
#define QUEUES 2
#define QUEUE_SIZE VIRTQUEUE_MAX_SIZE

/* As owner-uid or owner-gid, this means QEMU's own effective id. */
#define SAME_OWNER UINT32_MAX

static void handle_queue(VirtIODevice *vdev, VirtQueue *queue)
{
    VirtIOFS *fs = VIRTIO_FS(vdev);

    for (int i = 0; i < QUEUE_SIZE; i++) {
        FSRequest *request = virtqueue_pop(queue, sizeof(*request));

        if (!request) {
            return;
        }
        *request = (FSRequest) { request->element, fs, queue };
        fs_serve(request);
    }
    /* Yield, so that a guest that keeps filling the queue can't hog the BQL. */
    qemu_bh_schedule(fs->backlog);
}

static void handle_backlog(void *opaque)
{
    VirtIODevice *vdev = opaque;

    for (int i = 0; i < QUEUES; i++) {
        handle_queue(vdev, virtio_get_queue(vdev, i));
    }
}

static void virtio_fs_get_config(VirtIODevice *vdev, uint8_t *bytes)
{
    const char *tag = VIRTIO_FS(vdev)->tag;
    struct virtio_fs_config config = { .num_request_queues = cpu_to_le32(1) };

    memcpy(config.tag, tag, strlen(tag));
    memcpy(bytes, &config, sizeof(config));
}

static uint64_t virtio_fs_get_features(VirtIODevice *vdev, uint64_t features,
                                       Error **errp)
{
    return features;
}

static void virtio_fs_reset(VirtIODevice *vdev)
{
    fs_end_session(VIRTIO_FS(vdev));
}

static bool check_properties(const VirtIOFS *fs, Error **errp)
{
    size_t longest_tag = sizeof_field(struct virtio_fs_config, tag);

    if (HOST_BIG_ENDIAN) {
        error_setg(errp, "virtio-fs needs a little-endian host");
    } else if (!fs->tag || !*fs->tag || strlen(fs->tag) > longest_tag) {
        error_setg(errp, "virtio-fs needs a tag of 1 to %zu bytes",
                   longest_tag);
    } else if (!fs->path) {
        error_setg(errp, "virtio-fs needs the path of a directory");
    } else {
        return true;
    }
    return false;
}

static bool open_root(VirtIOFS *fs, Error **errp)
{
    struct statx status;

    fs->root_fd = open(fs->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fs->root_fd < 0) {
        error_setg_file_open(errp, errno, fs->path);
        return false;
    }
    if (access(fs_proc_path(fs->root_fd).text, F_OK) ||
        fs_statx(fs->root_fd, "", &status)) {
        error_setg_errno(errp, errno, "cannot reach %s through /proc",
                         fs->path);
        close(fs->root_fd);
        return false;
    }
    fs->root_inode = status.stx_ino;
    return true;
}

static void virtio_fs_realize(DeviceState *dev, Error **errp)
{
    VirtIODevice *vdev = VIRTIO_DEVICE(dev);
    VirtIOFS *fs = VIRTIO_FS(dev);

    if (!check_properties(fs, errp) || !open_root(fs, errp)) {
        return;
    }
    if (!fs_guard_init(fs, errp)) {
        close(fs->root_fd);
        return;
    }
    fs->is_read_only |= fs->is_immutable;
    fs->owner_uid = fs->owner_uid == SAME_OWNER ? geteuid() : fs->owner_uid;
    fs->owner_gid = fs->owner_gid == SAME_OWNER ? getegid() : fs->owner_gid;
    /* A write past "ulimit -f" must fail with EFBIG instead of killing QEMU. */
    signal(SIGXFSZ, SIG_IGN);

    virtio_init(vdev, VIRTIO_ID_FS, sizeof(struct virtio_fs_config));
    for (int i = 0; i < QUEUES; i++) {
        virtio_add_queue(vdev, QUEUE_SIZE, handle_queue);
    }
    fs->recordings = g_ptr_array_new_with_free_func(g_free);
    fs->backlog = virtio_bh_new_guarded(dev, handle_backlog, vdev);
    fs->lock_timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, fs_retry_locks, fs);
}

static void virtio_fs_unrealize(DeviceState *dev)
{
    VirtIODevice *vdev = VIRTIO_DEVICE(dev);
    VirtIOFS *fs = VIRTIO_FS(dev);

    fs_end_session(fs);
    timer_free(fs->lock_timer);
    qemu_bh_delete(fs->backlog);
    for (int i = 0; i < QUEUES; i++) {
        virtio_del_queue(vdev, i);
    }
    virtio_cleanup(vdev);
    g_ptr_array_unref(fs->recordings);
    fs_guard_free(fs);
    close(fs->root_fd);
}

/* The server has state only while it is mounted, which blocks a migration. */
static const VMStateDescription vmstate_virtio_fs = {
    .name = "virtio-fs",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_VIRTIO_DEVICE,
        VMSTATE_END_OF_LIST()
    },
};

static const Property virtio_fs_properties[] = {
    DEFINE_PROP_STRING("tag", VirtIOFS, tag),
    DEFINE_PROP_STRING("path", VirtIOFS, path),
    DEFINE_PROP_BOOL("readonly", VirtIOFS, is_read_only, false),
    DEFINE_PROP_BOOL("immutable", VirtIOFS, is_immutable, false),
    DEFINE_PROP_UINT32("owner-uid", VirtIOFS, owner_uid, SAME_OWNER),
    DEFINE_PROP_UINT32("owner-gid", VirtIOFS, owner_gid, SAME_OWNER),
    DEFINE_PROP_STRING("protect", VirtIOFS, protected_paths),
    DEFINE_PROP_STRING("pin", VirtIOFS, pinned_paths),
    DEFINE_PROP_STRING("link-log", VirtIOFS, link_log_path),
};

static void virtio_fs_class_init(ObjectClass *oc, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(oc);
    VirtioDeviceClass *vdc = VIRTIO_DEVICE_CLASS(oc);

    dc->vmsd = &vmstate_virtio_fs;
    set_bit(DEVICE_CATEGORY_STORAGE, dc->categories);
    device_class_set_props(dc, virtio_fs_properties);
    vdc->realize = virtio_fs_realize;
    vdc->unrealize = virtio_fs_unrealize;
    vdc->reset = virtio_fs_reset;
    vdc->get_config = virtio_fs_get_config;
    vdc->get_features = virtio_fs_get_features;
}

static const TypeInfo virtio_fs_types[] = {
    {
        .name = TYPE_VIRTIO_FS,
        .parent = TYPE_VIRTIO_DEVICE,
        .instance_size = sizeof(VirtIOFS),
        .class_init = virtio_fs_class_init,
    },
};

DEFINE_TYPES(virtio_fs_types)
