/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * File attributes, and how long the guest may cache them
 *
 * The device can't tell the guest of a change on the host. So unless a share is
 * immutable, the guest asks anew for each name that it uses and before each
 * read, and drops what it has cached of a file whose size or time has changed.
 */

#include "qemu/osdep.h"
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include "accel/repeatable.h"
#include "qemu/xxhash.h"
#include "virtio-fs.h"

#define REPEATABLE_DISK_BLOCKS (TiB / FS_BLOCK_BYTES)

/* The shortest validity there is: the guest rounds it up to its next tick. */
#define ONE_TICK_NS 1

/*
 * A share may span several host devices, but the guest sees one. A hash of the
 * device, from this bit up, keeps their inode numbers apart.
 */
#define DEVICE_SHIFT 44

uint64_t fs_inode_number(VirtIOFS *fs, const struct statx *shown)
{
    uint64_t device = fs_file_id(shown).device;
    uint64_t number = shown->stx_ino;

    if (pmu_repeatable || device == fs_node_find(fs, FUSE_ROOT_ID)->id.device) {
        return number;
    }
    return number ^ (uint64_t)(qemu_xxhash2(device) | 1) << DEVICE_SHIFT;
}

/*
 * Most hosts take file times from a clock that advances once per tick. While
 * that tick lasts, a file can change again and keep the same time.
 */
static bool is_in_current_tick(struct statx_timestamp time)
{
    struct timespec tick, length;
    int64_t age;

    clock_gettime(CLOCK_REALTIME_COARSE, &tick);
    clock_getres(CLOCK_REALTIME_COARSE, &length);
    if (time.tv_sec < tick.tv_sec - 1 || time.tv_sec > tick.tv_sec) {
        return false;
    }
    age = (tick.tv_sec - time.tv_sec) * NANOSECONDS_PER_SECOND +
          tick.tv_nsec - time.tv_nsec;
    /* A tick may have come since the status was read. */
    return age >= 0 && age < 2 * length.tv_nsec;
}

struct fuse_entry_out fs_make_entry(VirtIOFS *fs, FSNode *node,
                                    const struct statx *status)
{
    struct fuse_entry_out out = { .nodeid = node->number };
    struct statx shown = *status;

    fs_view_apply(&shown);
    node->is_racy = is_in_current_tick(shown.stx_mtime);
    out.attr = (struct fuse_attr) {
        .ino = fs_inode_number(fs, &shown),
        .size = shown.stx_size,
        .blocks = shown.stx_blocks,
        .atime = shown.stx_atime.tv_sec, .atimensec = shown.stx_atime.tv_nsec,
        .mtime = shown.stx_mtime.tv_sec, .mtimensec = shown.stx_mtime.tv_nsec,
        .ctime = shown.stx_ctime.tv_sec, .ctimensec = shown.stx_ctime.tv_nsec,
        .mode = shown.stx_mode,
        .nlink = shown.stx_nlink,
        .uid = shown.stx_uid == geteuid() ? fs->owner_uid : shown.stx_uid,
        .gid = shown.stx_gid == getegid() ? fs->owner_gid : shown.stx_gid,
        .rdev = makedev(shown.stx_rdev_major, shown.stx_rdev_minor),
        .blksize = FS_PREFERRED_TRANSFER,
    };
    if (fs->is_immutable) {
        out.entry_valid = out.attr_valid = FS_FOR_EVER_SECONDS;
    } else if (S_ISDIR(node->type)) {
        /*
         * Each look-up refreshes a directory's attributes. Without this much
         * validity, the guest would send a GETATTR with each LOOKUP.
         */
        out.attr_valid_nsec = ONE_TICK_NS;
    }
    return out;
}

static ssize_t answer_with_status(FSRequest *request, bool fakes_mtime)
{
    struct fuse_entry_out entry;
    struct fuse_attr_out out;
    struct statx status;
    int result = fs_statx(request->node->fd, "", &status);

    if (result < 0) {
        return result;
    }
    entry = fs_make_entry(request->fs, request->node, &status);
    out = (struct fuse_attr_out) {
        entry.attr_valid, entry.attr_valid_nsec, .attr = entry.attr
    };
    if (fakes_mtime) {
        out.attr.mtime = ++request->fs->false_times;
    }
    return fs_request_answer(request, &out, sizeof(out));
}

/*
 * If the file may have changed without a change of mtime, answer the GETATTR
 * that precedes a read with a made-up mtime, so that the guest drops its cache.
 * Programs never see that mtime, since stat() passes no file handle.
 */
ssize_t fs_getattr(FSRequest *request)
{
    return answer_with_status(
        request, request->node->is_racy && !request->fs->is_immutable &&
                 request->in.getattr.getattr_flags & FUSE_GETATTR_FH);
}

/*
 * Set the mtime from the host's precise clock. The host's own file times are up
 * to a tick old, so a file could seem older than an earlier reading of the
 * guest's clock, or no newer than its input. Only the owner may set a file's
 * time, so other users' files keep the coarse one.
 */
static void set_precise_mtime(int fd)
{
    struct timespec times[2] = { { .tv_nsec = UTIME_OMIT } };

    clock_gettime(CLOCK_REALTIME, &times[1]);
    if (futimens(fd, times) && errno == EBADF) {
        utimensat(AT_FDCWD, fs_proc_path(fd).text, times, 0);
    }
}

void fs_update_mtime(int fd)
{
    set_precise_mtime(fd);
    fs_view_note_change(fd);
}

/*
 * The guest's root expects chown() to work, but QEMU seldom has the privilege.
 * A refusal by the host is therefore reported as success.
 */
static int change_owner(const VirtIOFS *fs, int fd, uid_t uid, gid_t gid)
{
    int result = fs_result(fchownat(fd, "",
                                    uid == fs->owner_uid ? geteuid() : uid,
                                    gid == fs->owner_gid ? getegid() : gid,
                                    AT_EMPTY_PATH));

    return result == -EPERM || result == -EINVAL ? 0 : result;
}

void fs_set_up_new_file(const FSRequest *request, int fd, mode_t mode)
{
    const struct fuse_in_header *header = &request->header;
    const VirtIOFS *fs = request->fs;
    struct statx status;

    if (header->uid != fs->owner_uid || header->gid != fs->owner_gid) {
        change_owner(fs, fd, header->uid, header->gid);
    }
    /* The guest has applied its umask. Restore what QEMU's umask removed. */
    if (!fs_statx(fd, "", &status) && mode & ACCESSPERMS & ~status.stx_mode) {
        chmod(fs_proc_path(fd).text,
              (status.stx_mode & ALLPERMS) | (mode & ACCESSPERMS));
    }
    set_precise_mtime(fd);
    fs_view_note_new_file(fd);
    fs_view_note_change(request->node->fd);
}

static int change_size(const FSRequest *request)
{
    const struct fuse_setattr_in *in = &request->in.setattr;
    const FSNode *node = request->node;
    const FSHandle *handle = g_hash_table_lookup(request->fs->handles, &in->fh);
    int result;

    fs_clear_setid(node->fd);
    /* Unlike truncate(), ftruncate() works whatever the file's mode is. */
    if (in->valid & FATTR_FH && handle && handle->node == node) {
        result = fs_result(ftruncate(handle->fd, in->size));
    } else {
        result = fs_result(truncate(fs_proc_path(node->fd).text, in->size));
    }
    if (!result) {
        fs_update_mtime(node->fd);
    }
    return result;
}

static struct timespec time_to_set(bool is_given, bool is_now, uint64_t seconds,
                                   uint32_t nanoseconds)
{
    if (!is_given || is_now) {
        return (struct timespec) { 0, is_given ? UTIME_NOW : UTIME_OMIT };
    }
    return (struct timespec) { seconds, nanoseconds };
}

static int change_times(const FSRequest *request)
{
    const struct fuse_setattr_in *in = &request->in.setattr;
    const struct timespec times[] = {
        time_to_set(in->valid & FATTR_ATIME, in->valid & FATTR_ATIME_NOW,
                    in->atime, in->atimensec),
        time_to_set(in->valid & FATTR_MTIME, in->valid & FATTR_MTIME_NOW,
                    in->mtime, in->mtimensec),
    };
    int result = fs_view_set_times(request->node->fd, times);

    if (!result && times[1].tv_nsec == UTIME_NOW) {
        fs_update_mtime(request->node->fd);
    }
    return result;
}

ssize_t fs_setattr(FSRequest *request)
{
    const struct fuse_setattr_in *in = &request->in.setattr;
    const FSNode *node = request->node;
    int result = 0;

    if (in->valid & (FATTR_UID | FATTR_GID)) {
        fs_clear_setid(node->fd);
        result = change_owner(request->fs, node->fd,
                              in->valid & FATTR_UID ? in->uid : -1,
                              in->valid & FATTR_GID ? in->gid : -1);
    }
    if (!result && in->valid & FATTR_MODE) {
        mode_t mode = fs_without_setid(node->type | (in->mode & ALLPERMS));

        result = fs_result(chmod(fs_proc_path(node->fd).text, mode & ALLPERMS));
    }
    /*
     * Truncation sets the mtime itself. Setting it again would fail for a
     * writer who doesn't own the file.
     */
    if (!result && in->valid & FATTR_SIZE) {
        result = change_size(request);
    } else if (!result && in->valid & (FATTR_ATIME | FATTR_MTIME)) {
        result = change_times(request);
    }
    if (result < 0) {
        return result;
    }
    return answer_with_status(request, false);
}

ssize_t fs_statfs(FSRequest *request)
{
    struct fuse_statfs_out out;
    /* The host's free space must not reach a repeatable machine. */
    struct statfs disk = {
        .f_bsize = FS_BLOCK_BYTES, .f_frsize = FS_BLOCK_BYTES,
        .f_namelen = NAME_MAX,
        .f_blocks = REPEATABLE_DISK_BLOCKS, .f_bfree = REPEATABLE_DISK_BLOCKS,
        .f_bavail = REPEATABLE_DISK_BLOCKS,
        .f_files = REPEATABLE_DISK_BLOCKS, .f_ffree = REPEATABLE_DISK_BLOCKS,
    };

    if (!pmu_repeatable && fstatfs(request->node->fd, &disk)) {
        return -errno;
    }
    out.st = (struct fuse_kstatfs) {
        .blocks = disk.f_blocks, .bfree = disk.f_bfree, .bavail = disk.f_bavail,
        .files = disk.f_files, .ffree = disk.f_ffree,
        .bsize = disk.f_bsize, .frsize = disk.f_frsize,
        .namelen = disk.f_namelen,
    };
    return fs_request_answer(request, &out, sizeof(out));
}
