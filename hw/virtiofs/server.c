/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Check a FUSE request, and hand it to its operation
 *
 * The guest is not trusted. A name is one component of a path, and is resolved
 * below a descriptor without following a link. So no request leaves the share.
 */

#include "qemu/osdep.h"
#include "migration/blocker.h"
#include "qapi/error.h"
#include "qemu/iov.h"
#include "qemu/log.h"
#include "virtio-fs.h"

/* The FUSE minor version that introduced virtio-fs */
#define OLDEST_MINOR_VERSION 31

/* The longest strings of a request: an extended attribute's name and value */
#define MAX_TEXT (KiB + 64 * KiB)

/*
 * FUSE_WRITEBACK_CACHE must never be among these: without it, the guest sends
 * each write at once, and its program gets the host's error.
 */
#define FEATURES (FUSE_ASYNC_READ | FUSE_ATOMIC_O_TRUNC | FUSE_BIG_WRITES | \
                  FUSE_PARALLEL_DIROPS | FUSE_MAX_PAGES | FUSE_INIT_EXT | \
                  FUSE_HANDLE_KILLPRIV_V2 | FUSE_DIRECT_IO_ALLOW_MMAP)
#define LIVE_FEATURES (FUSE_AUTO_INVAL_DATA | FUSE_POSIX_LOCKS | \
                       FUSE_FLOCK_LOCKS)
#define IMMUTABLE_FEATURES FUSE_CACHE_SYMLINKS

enum {
    ON_NODE = BIT(0),
    ON_HANDLE = BIT(1),
    /* The operation modifies its node, or the node of its handle. */
    CHANGES = BIT(2),
    /* The operation's strings must be single components of a path. */
    HAS_NAMES = BIT(3),
};

#define READS_ENTRY (ON_NODE | HAS_NAMES)
#define CHANGES_ENTRY (ON_NODE | HAS_NAMES | CHANGES)

typedef struct Operation {
    FSOperation *serve;
    unsigned flags;
    size_t in_size;
    size_t least_room;
    unsigned strings;
} Operation;

void fs_end_session(VirtIOFS *fs)
{
    g_autoptr(GList) handles = NULL;

    if (!fs->handles) {
        return;
    }
    fs_drop_lock_waits(fs);
    fs_drop_syncs(fs);
    handles = g_hash_table_get_values(fs->handles);
    for (GList *handle = handles; handle; handle = handle->next) {
        fs_free_handle(fs, handle->data);
    }
    g_clear_pointer(&fs->handles, g_hash_table_unref);
    fs_nodes_end(fs);
    migrate_del_blocker(&fs->migration_blocker);
}

static int start_session(VirtIOFS *fs)
{
    int result;

    error_setg(&fs->migration_blocker, "the guest has mounted the shared "
               "directory '%s', and must unmount it first", fs->tag);
    if (migrate_add_blocker(&fs->migration_blocker, NULL) < 0) {
        return -EBUSY;
    }
    result = fs_nodes_start(fs);
    if (result < 0) {
        migrate_del_blocker(&fs->migration_blocker);
        return result;
    }
    fs->handles = g_hash_table_new(g_int64_hash, g_int64_equal);
    fs->last_handle = 0;
    return 0;
}

static ssize_t fs_init(FSRequest *request)
{
    const struct fuse_init_in *in = &request->in.init;
    VirtIOFS *fs = request->fs;
    uint64_t features = FEATURES |
                        (fs->is_immutable ? IMMUTABLE_FEATURES : LIVE_FEATURES);
    int result;
    struct fuse_init_out out = {
        .major = FUSE_KERNEL_VERSION,
        .minor = FUSE_KERNEL_MINOR_VERSION,
        .max_readahead = in->max_readahead,
        .flags = features & in->flags,
        .flags2 = features >> 32,
        .max_write = FS_MAX_TRANSFER,
        .max_pages = FS_MAX_TRANSFER / (4 * KiB),
        .time_gran = 1,
    };

    if (in->major != FUSE_KERNEL_VERSION || in->minor < OLDEST_MINOR_VERSION) {
        return -EPROTO;
    }
    fs_end_session(fs);
    result = start_session(fs);
    if (result < 0) {
        return result;
    }
    return fs_request_answer(request, &out, sizeof(out));
}

static ssize_t fs_destroy(FSRequest *request)
{
    fs_end_session(request->fs);
    return 0;
}

/*
 * Every write has already reached the host. A syncfs() there would also flush
 * everything else on the host's disk, so do nothing.
 */
static ssize_t fs_syncfs(FSRequest *request)
{
    return 0;
}

#define IN(name) sizeof(struct fuse_##name##_in)
#define OUT(name) sizeof(struct fuse_##name##_out)

/*
 * Linux has fallbacks for the operations that are missing here. It seeks holes
 * and copies ranges by itself, which hides the type of the host's file system.
 */
static const Operation operations[] = {
    [FUSE_INIT] = { fs_init, 0, offsetof(struct fuse_init_in, flags2),
                    OUT(init) },
    [FUSE_DESTROY] = { fs_destroy },
    [FUSE_SYNCFS] = { fs_syncfs },
    [FUSE_INTERRUPT] = { fs_interrupt, 0, IN(interrupt) },
    [FUSE_FORGET] = { fs_forget, 0, IN(forget) },
    [FUSE_LOOKUP] = { fs_lookup, READS_ENTRY, 0, OUT(entry), 1 },
    [FUSE_READLINK] = { fs_readlink, ON_NODE },
    [FUSE_MKNOD] = { fs_mknod, CHANGES_ENTRY, IN(mknod), OUT(entry), 1 },
    [FUSE_MKDIR] = { fs_mkdir, CHANGES_ENTRY, IN(mkdir), OUT(entry), 1 },
    [FUSE_SYMLINK] = { fs_symlink, CHANGES_ENTRY, 0, OUT(entry), 1 },
    [FUSE_LINK] = { fs_link, CHANGES_ENTRY, IN(link), OUT(entry), 1 },
    [FUSE_UNLINK] = { fs_remove, CHANGES_ENTRY, 0, 0, 1 },
    [FUSE_RMDIR] = { fs_remove, CHANGES_ENTRY, 0, 0, 1 },
    [FUSE_RENAME] = { fs_rename, CHANGES_ENTRY, IN(rename), 0, 2 },
    [FUSE_RENAME2] = { fs_rename, CHANGES_ENTRY, IN(rename2), 0, 2 },
    [FUSE_CREATE] = { fs_create, CHANGES_ENTRY, IN(create),
                      OUT(entry) + OUT(open), 1 },
    [FUSE_TMPFILE] = { fs_tmpfile, ON_NODE | CHANGES, IN(create),
                       OUT(entry) + OUT(open) },
    [FUSE_GETATTR] = { fs_getattr, ON_NODE, IN(getattr), OUT(attr) },
    [FUSE_SETATTR] = { fs_setattr, ON_NODE | CHANGES, IN(setattr), OUT(attr) },
    [FUSE_STATFS] = { fs_statfs, ON_NODE, 0, OUT(statfs) },
    [FUSE_GETXATTR] = { fs_getxattr, ON_NODE, IN(getxattr), 0, 1 },
    [FUSE_LISTXATTR] = { fs_listxattr, ON_NODE, IN(getxattr) },
    [FUSE_SETXATTR] = { fs_setxattr, ON_NODE | CHANGES,
                        FUSE_COMPAT_SETXATTR_IN_SIZE, 0, 1 },
    [FUSE_REMOVEXATTR] = { fs_removexattr, ON_NODE | CHANGES, 0, 0, 1 },
    [FUSE_OPEN] = { fs_open, ON_NODE, IN(open), OUT(open) },
    [FUSE_OPENDIR] = { fs_open, ON_NODE, IN(open), OUT(open) },
    [FUSE_READ] = { fs_read, ON_HANDLE, IN(read) },
    [FUSE_READDIR] = { fs_readdir, ON_HANDLE, IN(read) },
    [FUSE_WRITE] = { fs_write, ON_HANDLE | CHANGES, IN(write), OUT(write) },
    [FUSE_FALLOCATE] = { fs_fallocate, ON_HANDLE | CHANGES, IN(fallocate) },
    [FUSE_FSYNC] = { fs_fsync, ON_HANDLE, IN(fsync) },
    [FUSE_FSYNCDIR] = { fs_fsync, ON_HANDLE, IN(fsync) },
    [FUSE_FLUSH] = { fs_flush, ON_HANDLE, IN(flush) },
    [FUSE_RELEASE] = { fs_release, ON_HANDLE, sizeof(uint64_t) },
    [FUSE_RELEASEDIR] = { fs_release, ON_HANDLE, sizeof(uint64_t) },
    [FUSE_GETLK] = { fs_getlk, ON_HANDLE, IN(lk), OUT(lk) },
    [FUSE_SETLK] = { fs_setlk, ON_HANDLE, IN(lk) },
    [FUSE_SETLKW] = { fs_setlkw, ON_HANDLE, IN(lk) },
};

static bool copy_in(const FSRequest *request, size_t offset, void *data,
                    size_t size)
{
    const VirtQueueElement *element = &request->element;

    return iov_size(element->out_sg, element->out_num) >= offset + size &&
           iov_to_buf(element->out_sg, element->out_num, offset, data,
                      size) == size;
}

static bool is_file_name(const char *text)
{
    return *text && !strchr(text, '/') && strcmp(text, ".") &&
           strcmp(text, "..");
}

static bool parse_strings(FSRequest *request, const Operation *operation)
{
    size_t offset = sizeof(request->header) + operation->in_size;
    size_t size = request->header.len - offset;

    if (request->header.len < offset || size > MAX_TEXT) {
        return false;
    }
    request->rest = request->text = g_malloc0(size + 1);
    request->rest_size = size;
    if (!copy_in(request, offset, request->text, size)) {
        return false;
    }
    for (unsigned i = 0; i < operation->strings; i++) {
        size_t length = strlen(request->rest) + 1;

        if (length > request->rest_size ||
            (operation->flags & HAS_NAMES && !is_file_name(request->rest))) {
            return false;
        }
        request->strings[i] = request->rest;
        request->rest += length;
        request->rest_size -= length;
    }
    return true;
}

static bool parse_arguments(FSRequest *request, const Operation *operation)
{
    return copy_in(request, sizeof(request->header), &request->in,
                   operation->in_size) &&
           fs_request_room(request) >= operation->least_room &&
           (!operation->strings || parse_strings(request, operation));
}

static int find_node_and_handle(FSRequest *request, unsigned flags)
{
    VirtIOFS *fs = request->fs;

    if (flags & ON_HANDLE) {
        request->handle = g_hash_table_lookup(fs->handles, &request->in.fh);
        if (!request->handle) {
            return -EBADF;
        }
        request->node = request->handle->node;
    } else if (flags & ON_NODE) {
        request->node = fs_node_find(fs, request->header.nodeid);
        if (!request->node) {
            return -ESTALE;
        }
    }
    return flags & CHANGES && request->node->is_read_only ? -EROFS : 0;
}

static ssize_t run_operation(FSRequest *request)
{
    uint32_t opcode = request->header.opcode;
    const Operation *operation;
    VirtIOFS *fs = request->fs;
    ssize_t result;

    if (opcode >= ARRAY_SIZE(operations) || !operations[opcode].serve) {
        qemu_log_mask(LOG_UNIMP, "virtio-fs: no operation %u\n", opcode);
        return -ENOSYS;
    }
    operation = &operations[opcode];
    if (!parse_arguments(request, operation) ||
        (!fs->handles && opcode != FUSE_INIT)) {
        qemu_log_mask(LOG_GUEST_ERROR, "virtio-fs: bad request for operation "
                      "%u\n", opcode);
        return -EINVAL;
    }
    result = find_node_and_handle(request, operation->flags);
    if (result < 0) {
        return result;
    }
    if (!(operation->flags & ON_NODE)) {
        return operation->serve(request);
    }
    result = fs_node_open(fs, request->node);
    if (result == 0) {
        result = operation->serve(request);
    }
    fs_node_close(fs, request->node);
    return result;
}

void fs_serve(FSRequest *request)
{
    ssize_t result = -EINVAL;

    if (copy_in(request, 0, &request->header, sizeof(request->header))) {
        result = run_operation(request);
    }
    if (result != FS_PENDING) {
        fs_request_finish(request, result);
    }
}
