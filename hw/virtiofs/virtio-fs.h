/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A virtio-fs device whose file server runs inside QEMU
 *
 * Calls go down this list:
 *
 *     pci.c, device.c       the device and its queues
 *     server.c              checks a request, and finds its operation
 *     names.c, files.c, listing.c, locks.c, attributes.c, xattr.c
 *     recordings.c, stored-dates.c
 *     request.c, guard.c, nodes.c, guest-view.c
 *
 * All of it runs under the BQL. A function that returns an int or an ssize_t
 * fails with a negative errno.
 */

#ifndef HW_VIRTIOFS_VIRTIO_FS_H
#define HW_VIRTIOFS_VIRTIO_FS_H

#include "hw/virtio/virtio.h"
#include "qemu/units.h"
#include "standard-headers/linux/fuse.h"

#define TYPE_VIRTIO_FS "virtio-fs-device"
OBJECT_DECLARE_SIMPLE_TYPE(VirtIOFS, VIRTIO_FS)

/* Linux sends no more in one request, unless a sysctl raises its limit. */
#define FS_MAX_TRANSFER MiB
/*
 * The st_blksize that the guest sees. Programs size their buffers by it, and it
 * is large because each request costs the guest a task switch.
 */
#define FS_PREFERRED_TRANSFER (128 * KiB)

/* A repeatable machine sees blocks of this size, whatever the host has. */
#define FS_BLOCK_BYTES 4096

/* How long the guest may rely on what it has seen of an immutable share */
#define FS_FOR_EVER_SECONDS INT32_MAX

typedef struct FSFileId {
    uint64_t device;
    uint64_t inode;
} FSFileId;

/* A file that the guest has looked up and not yet forgotten */
typedef struct FSNode {
    FSFileId id;            /* first, so that fs_file_id_hash() takes a node */
    uint64_t number;
    uint64_t mount;
    bool is_read_only;
    /* The file is in /proc or the like, whose contents the guest can't see. */
    bool is_opaque;
    mode_t type;
    /*
     * An O_PATH descriptor. In an immutable share, open only during a request.
     */
    int fd;
    char *path;             /* from the root; only in an immutable share */
    uint64_t lookups;
    unsigned handles;
    /* The mtime is so recent that another change could leave it the same. */
    bool is_racy;
    struct statx_timestamp ctime_at_open;
    GSList *lock_owners;
} FSNode;

/* A file or a directory that the guest has open */
typedef struct FSHandle {
    uint64_t number;
    FSNode *node;
    int fd;
    int flags;              /* the open flags on the host */
    bool has_lost_write;
    GPtrArray *listing;     /* of a directory that is being read */
    size_t listing_bytes;
} FSHandle;

typedef struct FSRequest {
    VirtQueueElement element;
    VirtIOFS *fs;
    VirtQueue *queue;
    struct fuse_in_header header;
    /* The arguments are copied, so the guest can't change them once checked. */
    union {
        uint64_t fh;        /* the first field of each that has a handle */
        struct fuse_create_in create;
        struct fuse_fallocate_in fallocate;
        struct fuse_flush_in flush;
        struct fuse_forget_in forget;
        struct fuse_fsync_in fsync;
        struct fuse_getattr_in getattr;
        struct fuse_getxattr_in getxattr;
        struct fuse_init_in init;
        struct fuse_interrupt_in interrupt;
        struct fuse_link_in link;
        struct fuse_lk_in lk;
        struct fuse_mkdir_in mkdir;
        struct fuse_mknod_in mknod;
        struct fuse_open_in open;
        struct fuse_read_in read;
        struct fuse_rename2_in rename;
        struct fuse_setattr_in setattr;
        struct fuse_setxattr_in setxattr;
        struct fuse_write_in write;
    } in;
    /* The text after the arguments, its strings, and the bytes after those */
    char *text;
    const char *strings[2];
    const char *rest;
    size_t rest_size;
    FSNode *node;
    FSHandle *handle;
} FSRequest;

struct VirtIOFS {
    VirtIODevice parent_obj;

    char *tag;
    char *path;
    char *protected_paths;
    char *pinned_paths;
    char *link_log_path;
    bool is_read_only;
    bool is_immutable;
    uint32_t owner_uid;
    uint32_t owner_gid;

    QEMUBH *backlog;
    int root_fd;
    uint64_t root_inode;
    int link_log_fd;
    GArray *protected_files;    /* of FSFileId */
    GArray *pinned_files;       /* of FSFileId */
    bool is_disturbed;
    GPtrArray *recordings;
    /* The range of mtimes of the files that the guest wrote and then read */
    int64_t first_source_second, last_source_second;

    /* The session's state, which lasts from the guest's mount to its unmount */
    Error *migration_blocker;
    GHashTable *nodes_by_number;
    GHashTable *nodes_by_file;
    GHashTable *handles;
    uint64_t last_node;
    uint64_t last_handle;
    size_t listing_bytes;
    uint32_t false_times;
    GQueue lock_waits;
    QEMUTimer *lock_timer;
    GSList *syncs;
};

/*
 * An operation returns the size of the answer that it has put into the request,
 * or FS_PENDING if it keeps the request, to call fs_request_finish() later.
 */
typedef ssize_t FSOperation(FSRequest *request);
#define FS_PENDING SSIZE_MAX

static inline ssize_t fs_result(ssize_t result)
{
    return result < 0 ? -errno : result;
}

/* server.c */
void fs_serve(FSRequest *request);
/* Release all nodes and handles, and drop pending requests unanswered. */
void fs_end_session(VirtIOFS *fs);

/* names.c */
FSOperation fs_lookup, fs_forget, fs_readlink, fs_mknod, fs_mkdir, fs_symlink;
FSOperation fs_link, fs_remove, fs_rename, fs_create, fs_tmpfile;

/* files.c */
FSOperation fs_open, fs_read, fs_write, fs_fsync, fs_fallocate, fs_release;
/* The flags with which the host opens a file for a guest that gave @flags */
int fs_host_flags(uint32_t flags);
/* The new handle takes ownership of @fd. */
struct fuse_open_out fs_add_handle(VirtIOFS *fs, FSNode *node, int fd,
                                   int flags);
void fs_free_handle(VirtIOFS *fs, FSHandle *handle);
void fs_drop_syncs(VirtIOFS *fs);

/* listing.c */
FSOperation fs_readdir;
void fs_drop_listing(VirtIOFS *fs, FSHandle *handle);

/* locks.c */
FSOperation fs_getlk, fs_setlk, fs_setlkw, fs_flush, fs_interrupt;
void fs_unlock_handle(VirtIOFS *fs, FSHandle *handle);
void fs_retry_locks(void *fs);
void fs_drop_lock_waits(VirtIOFS *fs);

/* attributes.c */
FSOperation fs_getattr, fs_setattr, fs_statfs;
struct fuse_entry_out fs_make_entry(VirtIOFS *fs, FSNode *node,
                                    const struct statx *status);
uint64_t fs_inode_number(VirtIOFS *fs, const struct statx *shown);
/* Call this after each change to a file's contents. */
void fs_update_mtime(int fd);
/* Gives a new file the mode and the owner that the request asks for. */
void fs_set_up_new_file(const FSRequest *request, int fd, mode_t mode);

/* xattr.c */
FSOperation fs_getxattr, fs_listxattr, fs_setxattr, fs_removexattr;

/* A write that has succeeded, with a copy of its first bytes */
typedef struct FSWritten {
    int fd;
    uint64_t offset;
    size_t size, start_size;
    uint8_t start[4 * KiB];
} FSWritten;

/* recordings.c. The list has NUL-terminated paths from the share's root. */
void fs_note_recording(VirtIOFS *fs, const FSWritten *written);
GString *fs_list_recordings(const VirtIOFS *fs);

/* stored-dates.c */
/* Call this when the guest opens a file for reading. */
void fs_note_source(VirtIOFS *fs, int fd);
void fs_note_stored_date(VirtIOFS *fs, const FSWritten *written);

/* request.c */
/* How large an answer the guest has room for */
size_t fs_request_room(const FSRequest *request);
/* Copy the answer to the guest. Returns what the operation should return. */
ssize_t fs_request_answer(FSRequest *request, const void *data, size_t size);
/* Both functions free the request. Dropping it sends no answer. */
void fs_request_finish(FSRequest *request, ssize_t result);
void fs_request_drop(FSRequest *request);
/* Report that the host's state has affected a repeatable machine. */
void fs_note_disturbance(VirtIOFS *fs, const char *reason);

/* nodes.c */
typedef struct FSProcPath {
    char text[sizeof("/proc/self/fd/") + 10];
} FSProcPath;
/*
 * A path to @fd, for system calls that reject an O_PATH descriptor. If @fd is a
 * symbolic link, the path names the link and not its target.
 */
FSProcPath fs_proc_path(int fd);
/* The host's path of an open file. The caller frees it. */
char *fs_host_path(int fd);
/* statx() of @name in @fd, or of @fd if @name is empty. Follows no link. */
int fs_statx(int fd, const char *name, struct statx *status);
FSFileId fs_file_id(const struct statx *status);
guint fs_file_id_hash(const void *id);
gboolean fs_file_id_equal(const void *a, const void *b);
/*
 * Check the result of a call that opens a long-lived descriptor. Returns @fd,
 * or a negative errno if the call failed or QEMU is short of descriptors.
 */
int fs_check_fd(int fd);
int fs_nodes_start(VirtIOFS *fs);
void fs_nodes_end(VirtIOFS *fs);
FSNode *fs_node_find(VirtIOFS *fs, uint64_t number);
/*
 * Count a look-up of the file @fd, taking ownership of that O_PATH descriptor.
 */
FSNode *fs_node_add(VirtIOFS *fs, const FSNode *parent, const char *name,
                    int fd, const struct statx *status);
void fs_node_free_if_unused(VirtIOFS *fs, FSNode *node);
/* node->fd is valid only between these two calls. */
int fs_node_open(VirtIOFS *fs, FSNode *node);
void fs_node_close(VirtIOFS *fs, FSNode *node);

/* guard.c */
bool fs_guard_init(VirtIOFS *fs, Error **errp);
void fs_guard_free(VirtIOFS *fs);
bool fs_is_protected(const VirtIOFS *fs, FSFileId id);
/* Whether the guest may neither remove nor replace @name in @directory */
bool fs_is_pinned(const VirtIOFS *fs, const FSNode *directory,
                  const char *name);
/*
 * Call this for each file that the guest gives a name, so that the launcher can
 * find the links that the guest left. If @name is empty, the file is @fd
 * itself.
 */
int fs_log_if_link(const VirtIOFS *fs, int fd, const char *name);
/* @mode without the setuid bit and, but for a directory, the setgid bit */
mode_t fs_without_setid(mode_t mode);
/* Call this before the guest can change a file's contents. */
void fs_clear_setid(int fd);

/* guest-view.c. Files are left alone while the guest has the host's time. */
void fs_view_apply(struct statx *status);
/* The guest's time of its last change to the file, in ns, or 0 */
int64_t fs_view_date(int fd);
void fs_view_note_new_file(int fd);
void fs_view_note_change(int fd);
/*
 * Call this when the guest forgets a file, in case the file has been deleted.
 */
void fs_view_forget(int fd);
/* Sets @times as utimensat() does, on any machine. */
int fs_view_set_times(int fd, const struct timespec times[2]);

#endif
