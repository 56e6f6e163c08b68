/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Open, read and write files
 */

#include "qemu/osdep.h"
#include "accel/repeatable.h"
#include "block/thread-pool.h"
#include "qapi/qapi-events-virtio-fs.h"
#include "qemu/iov.h"
#include "virtio-fs.h"

/* Unlike O_DIRECT, these flags have the same values on every guest and host. */
#define COMMON_FLAGS (O_ACCMODE | O_APPEND | O_TRUNC)

typedef struct Sync {
    FSRequest *request;     /* NULL if the session has ended meanwhile */
    int fd;
    bool is_data_only;
} Sync;

/* O_NONBLOCK keeps a lease on the file from blocking the whole machine. */
int fs_host_flags(uint32_t flags)
{
    /* The guest sends an FSYNC after each O_SYNC write, except for appends. */
    int sync = flags & O_APPEND ? flags & O_SYNC : 0;

    return (flags & COMMON_FLAGS) | sync | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
}

/* Whether the file is as it was when the guest last opened it. */
static bool may_keep_cache(FSNode *node, int fd)
{
    struct statx_timestamp earlier = node->ctime_at_open;
    struct statx status;

    if (fs_statx(fd, "", &status)) {
        return false;
    }
    fs_view_apply(&status);
    node->ctime_at_open = status.stx_ctime;
    return !node->is_racy &&
           !memcmp(&earlier, &status.stx_ctime, sizeof(earlier));
}

static uint32_t choose_caching(const VirtIOFS *fs, const FSHandle *handle)
{
    if (fs->is_immutable) {
        return FOPEN_KEEP_CACHE | FOPEN_CACHE_DIR | FOPEN_NOFLUSH;
    }
    /*
     * Appends bypass the guest's page cache, which would split them at page
     * boundaries and let another writer come between the pieces. Other writes
     * must use the cache, since direct I/O fails on the pages of perf's ring
     * buffer.
     */
    if (handle->flags & O_APPEND) {
        return FOPEN_DIRECT_IO;
    }
    return may_keep_cache(handle->node, handle->fd) ? FOPEN_KEEP_CACHE : 0;
}

struct fuse_open_out fs_add_handle(VirtIOFS *fs, FSNode *node, int fd,
                                   int flags)
{
    FSHandle *handle = g_new(FSHandle, 1);

    *handle = (FSHandle) { ++fs->last_handle, node, fd, flags };
    g_hash_table_insert(fs->handles, &handle->number, handle);
    node->handles++;
    return (struct fuse_open_out) {
        .fh = handle->number, .open_flags = choose_caching(fs, handle),
    };
}

void fs_free_handle(VirtIOFS *fs, FSHandle *handle)
{
    g_hash_table_remove(fs->handles, &handle->number);
    fs_unlock_handle(fs, handle);
    fs_drop_listing(fs, handle);
    close(handle->fd);
    handle->node->handles--;
    fs_node_free_if_unused(fs, handle->node);
    g_free(handle);
}

ssize_t fs_open(FSRequest *request)
{
    int flags = fs_host_flags(request->in.open.flags);
    bool changes = (flags & O_ACCMODE) != O_RDONLY || flags & O_TRUNC;
    FSNode *node = request->node;
    struct fuse_open_out out;
    int fd;

    /* The guest's kernel implements FIFOs and devices itself. */
    if (!S_ISDIR(node->type) && (!S_ISREG(node->type) || node->is_opaque)) {
        return -EACCES;
    }
    if (changes && node->is_read_only) {
        return -EROFS;
    }
    fd = fs_check_fd(open(fs_proc_path(node->fd).text, flags));
    if (fd < 0) {
        return fd;
    }
    if (changes) {
        fs_clear_setid(fd);
    } else if (S_ISREG(node->type) && !node->is_read_only) {
        fs_note_source(request->fs, fd);
    }
    if (flags & O_TRUNC) {
        fs_update_mtime(fd);
    }
    out = fs_add_handle(request->fs, node, fd, flags);
    return fs_request_answer(request, &out, sizeof(out));
}

ssize_t fs_release(FSRequest *request)
{
    fs_free_handle(request->fs, request->handle);
    return 0;
}

/*
 * Move @size bytes between the file and the guest's @buffers, whose first @skip
 * bytes are headers. Returns the number of bytes moved.
 */
static ssize_t transfer(int fd, off_t offset, size_t size, bool writes,
                        const struct iovec *buffers, unsigned count,
                        size_t skip)
{
    g_autofree struct iovec *part = g_new(struct iovec, count);

    if (size > FS_MAX_TRANSFER || offset < 0 ||
        iov_size(buffers, count) < skip + size) {
        return -EINVAL;
    }
    count = iov_copy(part, count, buffers, count, skip, size);
    return fs_result(RETRY_ON_EINTR(writes ? pwritev(fd, part, count, offset)
                                           : preadv(fd, part, count, offset)));
}

ssize_t fs_read(FSRequest *request)
{
    const struct fuse_read_in *in = &request->in.read;
    const VirtQueueElement *element = &request->element;

    return transfer(request->handle->fd, in->offset, in->size, false,
                    element->in_sg, element->in_num,
                    sizeof(struct fuse_out_header));
}

/* With O_APPEND, the host chooses the offset, and does so atomically. */
static int set_appending(FSHandle *handle, bool appends)
{
    int flags = appends ? handle->flags | O_APPEND : handle->flags & ~O_APPEND;

    if (flags != handle->flags && fcntl(handle->fd, F_SETFL, flags)) {
        return -errno;
    }
    handle->flags = flags;
    return 0;
}

static void report_lost_write(FSHandle *handle, int error)
{
    g_autofree char *path = fs_host_path(handle->fd);
    g_autofree char *name = g_utf8_make_valid(path, -1);

    if (!handle->has_lost_write) {
        handle->has_lost_write = true;
        qapi_event_send_virtio_fs_write_lost(name, strerror(error));
    }
}

/* Write the request's data, except for its first @done bytes. */
static ssize_t write_from(FSRequest *request, size_t done)
{
    const struct fuse_write_in *in = &request->in.write;
    const VirtQueueElement *element = &request->element;

    return transfer(request->handle->fd, in->offset + done, in->size - done,
                    true, element->out_sg, element->out_num,
                    sizeof(request->header) + sizeof(*in) + done);
}

/*
 * Linux ignores a short count when it writes back mapped pages, so keep writing
 * until all is done or the host reports an error.
 */
static ssize_t write_mapped_pages(FSRequest *request)
{
    size_t done = 0;

    while (done < request->in.write.size) {
        ssize_t length = write_from(request, done);

        if (length == 0) {
            length = -EIO;
        }
        if (length < 0) {
            report_lost_write(request->handle, -length);
            return length;
        }
        done += length;
    }
    return done;
}

static void inspect_written_data(const FSRequest *request, size_t size)
{
    const VirtQueueElement *element = &request->element;
    FSWritten written = {
        request->handle->fd, request->in.write.offset, size,
        MIN(size, sizeof(written.start))
    };

    iov_to_buf(element->out_sg, element->out_num,
               sizeof(request->header) + sizeof(request->in.write),
               written.start, written.start_size);
    fs_note_recording(request->fs, &written);
    fs_note_stored_date(request->fs, &written);
}

ssize_t fs_write(FSRequest *request)
{
    const struct fuse_write_in *in = &request->in.write;
    bool is_mapped = in->write_flags & FUSE_WRITE_CACHE;
    struct fuse_write_out out = { 0 };
    ssize_t result = set_appending(request->handle,
                                   !is_mapped && in->flags & O_APPEND);

    if (result < 0) {
        return result;
    }
    result = is_mapped ? write_mapped_pages(request) : write_from(request, 0);
    if (result < 0) {
        return result;
    }
    if (result < in->size) {
        fs_note_disturbance(request->fs, "a write to a shared file fell short");
    }
    fs_update_mtime(request->handle->fd);
    inspect_written_data(request, result);
    out.size = result;
    return fs_request_answer(request, &out, sizeof(out));
}

ssize_t fs_fallocate(FSRequest *request)
{
    const struct fuse_fallocate_in *in = &request->in.fallocate;

    if (fallocate(request->handle->fd, in->mode, in->offset, in->length)) {
        return -errno;
    }
    fs_update_mtime(request->handle->fd);
    return 0;
}

static int sync_file(void *opaque)
{
    const Sync *sync = opaque;

    return fs_result(sync->is_data_only ? fdatasync(sync->fd)
                                        : fsync(sync->fd));
}

static void finish_sync(void *opaque, int result)
{
    Sync *sync = opaque;

    if (sync->request) {
        VirtIOFS *fs = sync->request->fs;

        fs->syncs = g_slist_remove(fs->syncs, sync);
        fs_request_finish(sync->request, result);
    }
    close(sync->fd);
    g_free(sync);
}

void fs_drop_syncs(VirtIOFS *fs)
{
    for (GSList *item = fs->syncs; item; item = item->next) {
        Sync *sync = item->data;

        g_clear_pointer(&sync->request, fs_request_drop);
    }
    g_clear_pointer(&fs->syncs, g_slist_free);
}

/*
 * A sync can take seconds, so it runs in a worker thread. A repeatable machine
 * waits for it instead, to keep the host's timing out of the guest.
 */
ssize_t fs_fsync(FSRequest *request)
{
    Sync sync = {
        request, request->handle->fd,
        request->in.fsync.fsync_flags & FUSE_FSYNC_FDATASYNC
    };
    Sync *kept;

    if (pmu_repeatable) {
        return sync_file(&sync);
    }
    /* Use a duplicate, since the guest could close the handle meanwhile. */
    sync.fd = fs_check_fd(qemu_dup(sync.fd));
    if (sync.fd < 0) {
        return sync.fd;
    }
    kept = g_memdup2(&sync, sizeof(sync));
    request->fs->syncs = g_slist_prepend(request->fs->syncs, kept);
    thread_pool_submit_aio(sync_file, kept, finish_sync, kept);
    return FS_PENDING;
}
