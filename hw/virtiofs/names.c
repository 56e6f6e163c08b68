/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Find, make, move and remove the names in a directory
 */

#include "qemu/osdep.h"
#include "virtio-fs.h"

#define O_NODE (O_PATH | O_CLOEXEC)

typedef struct Created {
    struct fuse_entry_out entry;
    struct fuse_open_out open;
} Created;

/*
 * Fill in @out for the file @fd. This consumes @fd, which may be a negative
 * errno from fs_check_fd().
 */
static int add_entry(FSRequest *request, int fd, struct fuse_entry_out *out)
{
    struct statx status;
    FSNode *node;
    int result;

    if (fd < 0) {
        return fd;
    }
    result = fs_statx(fd, "", &status);
    if (result < 0) {
        close(fd);
        return result;
    }
    node = fs_node_add(request->fs, request->node, request->strings[0], fd,
                       &status);
    *out = fs_make_entry(request->fs, node, &status);
    return 0;
}

static int open_name(const FSRequest *request)
{
    return fs_check_fd(openat(request->node->fd, request->strings[0],
                              O_NODE | O_NOFOLLOW));
}

static ssize_t answer_with_entry(FSRequest *request, int fd)
{
    struct fuse_entry_out out;
    int result = add_entry(request, fd, &out);

    if (result < 0) {
        return result;
    }
    return fs_request_answer(request, &out, sizeof(out));
}

/* Finish a request that has just created the file that it names. */
static ssize_t answer_with_new_file(FSRequest *request, mode_t mode)
{
    int directory = request->node->fd, fd;
    int result = fs_log_if_link(request->fs, directory, request->strings[0]);

    if (result < 0) {
        unlinkat(directory, request->strings[0], 0);
        return result;
    }
    fd = open_name(request);
    if (fd >= 0) {
        fs_set_up_new_file(request, fd, mode);
    }
    return answer_with_entry(request, fd);
}

ssize_t fs_lookup(FSRequest *request)
{
    int fd = request->node->is_opaque ? -ENOENT : open_name(request);

    /* An entry with no node lets the guest remember that a name is missing. */
    if (fd == -ENOENT && request->fs->is_immutable) {
        struct fuse_entry_out none = { .entry_valid = FS_FOR_EVER_SECONDS };

        return fs_request_answer(request, &none, sizeof(none));
    }
    return answer_with_entry(request, fd);
}

ssize_t fs_forget(FSRequest *request)
{
    FSNode *node = fs_node_find(request->fs, request->header.nodeid);

    if (node) {
        node->lookups -= MIN(node->lookups, request->in.forget.nlookup);
        fs_node_free_if_unused(request->fs, node);
    }
    return 0;
}

ssize_t fs_readlink(FSRequest *request)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(request->node->fd, "", target, sizeof(target));

    return length < 0 ? -errno : fs_request_answer(request, target, length);
}

static mode_t mode_to_create(mode_t type, uint32_t mode)
{
    return fs_without_setid(type | (mode & ALLPERMS));
}

/*
 * Device nodes are refused: one would expose the host's device to whoever can
 * read the share.
 */
ssize_t fs_mknod(FSRequest *request)
{
    mode_t type = request->in.mknod.mode & S_IFMT;
    mode_t mode = mode_to_create(type, request->in.mknod.mode);

    if (!S_ISREG(type) && !S_ISFIFO(type) && !S_ISSOCK(type)) {
        return -EPERM;
    }
    if (mknodat(request->node->fd, request->strings[0], mode, 0)) {
        return -errno;
    }
    return answer_with_new_file(request, mode);
}

ssize_t fs_mkdir(FSRequest *request)
{
    mode_t mode = mode_to_create(S_IFDIR, request->in.mkdir.mode);

    if (mkdirat(request->node->fd, request->strings[0], mode)) {
        return -errno;
    }
    return answer_with_new_file(request, mode);
}

ssize_t fs_symlink(FSRequest *request)
{
    if (symlinkat(request->rest, request->node->fd, request->strings[0])) {
        return -errno;
    }
    return answer_with_new_file(request, 0);
}

/* LINK and RENAME name a second node, which must be writable as well. */
static int check_other_node(const FSNode *node)
{
    if (!node) {
        return -ESTALE;
    }
    return node->is_read_only ? -EROFS : 0;
}

/*
 * Refuse a hard link to a setuid program or a device node, since the link would
 * keep the file usable after the host had removed it.
 */
static int check_link_target(const FSNode *target)
{
    struct statx status;
    int result = check_other_node(target);

    if (result < 0) {
        return result;
    }
    result = fs_statx(target->fd, "", &status);

    if (result < 0) {
        return result;
    }
    if (S_ISCHR(target->type) || S_ISBLK(target->type) ||
        status.stx_mode != fs_without_setid(status.stx_mode)) {
        return -EPERM;
    }
    return 0;
}

ssize_t fs_link(FSRequest *request)
{
    FSNode *target = fs_node_find(request->fs, request->in.link.oldnodeid);
    int result = check_link_target(target);

    if (result < 0) {
        return result;
    }
    result = fs_log_if_link(request->fs, target->fd, "");
    if (result < 0) {
        return result;
    }
    if (linkat(AT_FDCWD, fs_proc_path(target->fd).text, request->node->fd,
               request->strings[0], AT_SYMLINK_FOLLOW)) {
        return -errno;
    }
    fs_view_note_change(request->node->fd);
    return answer_with_entry(request, open_name(request));
}

ssize_t fs_remove(FSRequest *request)
{
    int flags = request->header.opcode == FUSE_RMDIR ? AT_REMOVEDIR : 0;

    if (fs_is_pinned(request->fs, request->node, request->strings[0])) {
        return -EBUSY;
    }
    if (unlinkat(request->node->fd, request->strings[0], flags)) {
        return -errno;
    }
    fs_view_note_change(request->node->fd);
    return 0;
}

static int prepare_rename(const FSRequest *request, const FSNode *to)
{
    const char *old_name = request->strings[0], *new_name = request->strings[1];
    uint32_t flags = request->in.rename.flags;
    const FSNode *from = request->node;
    const VirtIOFS *fs = request->fs;
    int result;

    /* This excludes RENAME_WHITEOUT, which would create a device node. */
    if (flags & ~(RENAME_NOREPLACE | RENAME_EXCHANGE)) {
        return -EINVAL;
    }
    result = check_other_node(to);
    if (result < 0) {
        return result;
    }
    if (fs_is_pinned(fs, from, old_name) || fs_is_pinned(fs, to, new_name)) {
        return -EBUSY;
    }
    if (flags & RENAME_EXCHANGE) {
        result = fs_log_if_link(fs, to->fd, new_name);
        if (result < 0) {
            return result;
        }
    }
    return fs_log_if_link(fs, from->fd, old_name);
}

/* This serves FUSE_RENAME2 and FUSE_RENAME, for which the flags stay 0. */
ssize_t fs_rename(FSRequest *request)
{
    const FSNode *to = fs_node_find(request->fs, request->in.rename.newdir);
    int result = prepare_rename(request, to);

    if (result < 0) {
        return result;
    }
    if (renameat2(request->node->fd, request->strings[0], to->fd,
                  request->strings[1], request->in.rename.flags)) {
        return -errno;
    }
    fs_view_note_change(request->node->fd);
    fs_view_note_change(to->fd);
    return 0;
}

static ssize_t create_file(FSRequest *request, const char *name, int how)
{
    mode_t mode = mode_to_create(S_IFREG, request->in.create.mode);
    int flags = fs_host_flags(request->in.create.flags) & ~O_TRUNC;
    int fd = fs_check_fd(openat(request->node->fd, name, flags | how, mode));
    Created out;
    int node_fd, result;

    if (fd < 0) {
        return fd;
    }
    fs_set_up_new_file(request, fd, mode);
    node_fd = fs_check_fd(open(fs_proc_path(fd).text, O_NODE));
    result = add_entry(request, node_fd, &out.entry);
    if (result < 0) {
        close(fd);
        return result;
    }
    out.open = fs_add_handle(request->fs,
                             fs_node_find(request->fs, out.entry.nodeid), fd,
                             flags);
    return fs_request_answer(request, &out, sizeof(out));
}

ssize_t fs_create(FSRequest *request)
{
    ssize_t result = create_file(request, request->strings[0],
                                 O_CREAT | O_EXCL);

    /*
     * The file has appeared since the guest's look-up. ESTALE makes the guest
     * look it up again, and then open it.
     */
    if (result == -EEXIST && !(request->in.create.flags & O_EXCL)) {
        return -ESTALE;
    }
    return result;
}

ssize_t fs_tmpfile(FSRequest *request)
{
    return create_file(request, ".",
                       O_TMPFILE | (request->in.create.flags & O_EXCL));
}
