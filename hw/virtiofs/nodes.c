/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The table of FUSE nodes: the files that the guest has looked up
 *
 * A node holds its file open, and so follows it through a rename or a deletion
 * by either side. The guest soon forgets the nodes that it doesn't use, except
 * in an immutable share. There a node stores a path instead, or descriptors
 * would run out.
 */

#include "qemu/osdep.h"
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include "qemu/qemu-link-log.h"
#include "qemu/xxhash.h"
#include "virtio-fs.h"

/* This many descriptors stay free for the rest of QEMU. */
#define RESERVED_FDS 64

FSProcPath fs_proc_path(int fd)
{
    FSProcPath path;

    snprintf(path.text, sizeof(path.text), "/proc/self/fd/%u", fd);
    return path;
}

char *fs_host_path(int fd)
{
    return g_file_read_link(fs_proc_path(fd).text, NULL) ?: g_strdup("");
}

int fs_statx(int fd, const char *name, struct statx *status)
{
    return fs_result(statx(fd, name, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW |
                           AT_NO_AUTOMOUNT, STATX_BASIC_STATS |
                           LINK_LOG_STATX_MASK | STATX_MNT_ID, status));
}

FSFileId fs_file_id(const struct statx *status)
{
    return (FSFileId) {
        deposit64(status->stx_dev_minor, 32, 32, status->stx_dev_major),
        status->stx_ino
    };
}

guint fs_file_id_hash(const void *opaque)
{
    const FSFileId *id = opaque;

    return qemu_xxhash4(id->device, id->inode);
}

gboolean fs_file_id_equal(const void *a, const void *b)
{
    return !memcmp(a, b, sizeof(FSFileId));
}

int fs_check_fd(int fd)
{
    static struct rlimit limit;

    if (fd < 0) {
        return -errno;
    }
    if (!limit.rlim_cur) {
        getrlimit(RLIMIT_NOFILE, &limit);
    }
    /*
     * Descriptors are allocated lowest first, so @fd tells how many are open.
     */
    if ((rlim_t)fd + RESERVED_FDS >= limit.rlim_cur) {
        close(fd);
        return -ENFILE;
    }
    return fd;
}

/*
 * A file that is writable under one name and read-only under another has two
 * nodes.
 */
static gboolean is_same_file(const void *one, const void *other)
{
    const FSNode *a = one, *b = other;

    return fs_file_id_equal(&a->id, &b->id) && a->mount == b->mount &&
           a->type == b->type && a->is_read_only == b->is_read_only;
}

static void free_node(void *opaque)
{
    FSNode *node = opaque;

    if (node->fd >= 0) {
        fs_view_forget(node->fd);
        close(node->fd);
    }
    g_free(node->path);
    g_free(node);
}

/*
 * These file systems would let a guest reach QEMU's memory or the host's
 * kernel.
 */
static bool is_kernel_interface(int fd)
{
    static const unsigned long types[] = {
        PROC_SUPER_MAGIC, SYSFS_MAGIC, DEBUGFS_MAGIC, TRACEFS_MAGIC,
        CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC, SECURITYFS_MAGIC,
        BINFMTFS_MAGIC, EFIVARFS_MAGIC,
    };
    struct statfs disk = { 0 };

    fstatfs(fd, &disk);
    for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
        if (disk.f_type == types[i]) {
            return true;
        }
    }
    return false;
}

/* The root has no @parent. */
FSNode *fs_node_add(VirtIOFS *fs, const FSNode *parent, const char *name,
                    int fd, const struct statx *status)
{
    FSNode key = {
        .id = fs_file_id(status),
        .mount = status->stx_mask & STATX_MNT_ID ? status->stx_mnt_id : 0,
        .type = status->stx_mode & S_IFMT,
        .fd = -1,
    };
    FSNode *node;

    key.is_opaque = (!parent || parent->id.device != key.id.device) &&
                    is_kernel_interface(fd);
    key.is_read_only = key.is_opaque ||
        (parent ? parent->is_read_only || fs_is_protected(fs, key.id)
                : fs->is_read_only);
    node = g_hash_table_lookup(fs->nodes_by_file, &key);
    if (!node) {
        key.number = ++fs->last_node;
        node = g_memdup2(&key, sizeof(key));
        g_hash_table_add(fs->nodes_by_file, node);
        g_hash_table_insert(fs->nodes_by_number, &node->number, node);
    }
    if (fs->is_immutable && node->number != FUSE_ROOT_ID) {
        char *path = g_build_filename(parent->path ?: "", name, NULL);

        g_free(node->path);
        node->path = path;
    }
    if (node->fd < 0 && !node->path) {
        node->fd = fd;
    } else {
        close(fd);
    }
    node->lookups++;
    return node;
}

FSNode *fs_node_find(VirtIOFS *fs, uint64_t number)
{
    return g_hash_table_lookup(fs->nodes_by_number, &number);
}

void fs_node_free_if_unused(VirtIOFS *fs, FSNode *node)
{
    if (!node->lookups && !node->handles && node->number != FUSE_ROOT_ID) {
        g_hash_table_remove(fs->nodes_by_file, node);
        g_hash_table_remove(fs->nodes_by_number, &node->number);
    }
}

static int open_below_root(VirtIOFS *fs, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", 0);
    int fd = fs->root_fd;

    for (char **name = names; *name && fd >= 0; name++) {
        int next = fs_result(openat(fd, *name,
                                    O_PATH | O_NOFOLLOW | O_CLOEXEC));

        if (name != names) {
            close(fd);
        }
        fd = next;
    }
    return fd;
}

int fs_node_open(VirtIOFS *fs, FSNode *node)
{
    struct statx status;
    FSFileId id;

    if (!node->path) {
        return 0;
    }
    node->fd = open_below_root(fs, node->path);
    if (node->fd < 0 || fs_statx(node->fd, "", &status)) {
        return -ESTALE;
    }
    id = fs_file_id(&status);
    if (!fs_file_id_equal(&id, &node->id) ||
        (status.stx_mode & S_IFMT) != node->type) {
        return -ESTALE;
    }
    return 0;
}

void fs_node_close(VirtIOFS *fs, FSNode *node)
{
    if (node->path && node->fd >= 0) {
        close(node->fd);
        node->fd = -1;
    }
}

int fs_nodes_start(VirtIOFS *fs)
{
    struct statx status;
    int result = fs_statx(fs->root_fd, "", &status);
    int fd;

    if (result < 0) {
        return result;
    }
    fd = fs_check_fd(qemu_dup(fs->root_fd));
    if (fd < 0) {
        return fd;
    }
    fs->nodes_by_file = g_hash_table_new(fs_file_id_hash, is_same_file);
    fs->nodes_by_number = g_hash_table_new_full(g_int64_hash, g_int64_equal,
                                                NULL, free_node);
    fs->last_node = FUSE_ROOT_ID - 1;
    fs_node_add(fs, NULL, NULL, fd, &status);
    return 0;
}

void fs_nodes_end(VirtIOFS *fs)
{
    g_clear_pointer(&fs->nodes_by_file, g_hash_table_unref);
    g_clear_pointer(&fs->nodes_by_number, g_hash_table_unref);
}
