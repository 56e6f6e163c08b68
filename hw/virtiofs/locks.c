/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * flock() and fcntl() locks
 *
 * Each lock owner in the guest gets its own open file description on the host.
 * The host's kernel thus decides every conflict, whether with the guest or with
 * a host program. Locked ranges are recorded here only to identify the blocker.
 *
 * No host call ever blocks. A request that must wait is queued, and retried
 * whenever the guest unlocks something. A timer retries it too, in case the
 * host held the lock.
 */

#include "qemu/osdep.h"
#include <sys/file.h>
#include "system/dma.h"
#include "virtio-fs.h"

#define RETRY_NS (2 * SCALE_MS)

/* A waiting request occupies the virtqueue, so leave room for the unlocks. */
#define MAX_WAITS (VIRTQUEUE_MAX_SIZE / 2)
#define MAX_RANGES 65536

/* The bits of Linux's fuse_req.flags that are set while a request waits */
#define LINUX_REQUEST_WAITS (BIT(0) | BIT(3) | BIT(8))
#define LINUX_REQUEST_INTERRUPTED BIT(5)

typedef struct Owner {
    uint64_t id;
    bool uses_flock;
    const FSHandle *handle;     /* the handle used for the owner's first lock */
    int fd;
    GArray *ranges;             /* of struct fuse_file_lock */
} Owner;

static bool uses_flock(const FSRequest *request)
{
    return request->in.lk.lk_flags & FUSE_LK_FLOCK;
}

static Owner *find_owner(const FSNode *node, uint64_t id, bool with_flock)
{
    for (GSList *item = node->lock_owners; item; item = item->next) {
        Owner *owner = item->data;

        if (owner->id == id && owner->uses_flock == with_flock) {
            return owner;
        }
    }
    return NULL;
}

/*
 * Open the file anew for a lock owner. Ask for write access if possible, since
 * the owner may take a read lock through one handle and a write lock through
 * another.
 */
static int open_description(const FSHandle *handle)
{
    FSProcPath path = fs_proc_path(handle->fd);
    int flags = O_NONBLOCK | O_CLOEXEC;
    int fd = -1;

    if (!handle->node->is_read_only) {
        fd = open(path.text, flags | O_RDWR);
    }
    if (fd < 0) {
        fd = open(path.text, flags | (handle->flags & O_ACCMODE));
    }
    if (fd < 0) {
        /* A file can be created with a mode that forbids opening it again. */
        fd = qemu_dup(handle->fd);
    }
    return fs_check_fd(fd);
}

static Owner *add_owner(const FSRequest *request)
{
    const FSHandle *handle = request->handle;
    int fd = uses_flock(request) ? fs_check_fd(qemu_dup(handle->fd))
                                 : open_description(handle);
    Owner *owner;

    if (fd < 0) {
        return NULL;
    }
    owner = g_new(Owner, 1);
    *owner = (Owner) {
        request->in.lk.owner, uses_flock(request), handle, fd,
        g_array_new(false, false, sizeof(struct fuse_file_lock))
    };
    request->node->lock_owners = g_slist_append(request->node->lock_owners,
                                                owner);
    return owner;
}

static struct flock host_range(const struct fuse_file_lock *lock)
{
    return (struct flock) {
        .l_type = lock->type,
        .l_start = lock->start,
        .l_len = lock->end >= INT64_MAX ? 0 : lock->end - lock->start + 1,
    };
}

static int lock_on_host(const Owner *owner, const struct fuse_file_lock *lock)
{
    struct flock range = host_range(lock);
    int mode = lock->type == F_WRLCK ? LOCK_EX : LOCK_SH;

    if (!owner->uses_flock) {
        return fs_result(fcntl(owner->fd, F_OFD_SETLK, &range));
    }
    if (lock->type == F_UNLCK) {
        return fs_result(flock(owner->fd, LOCK_UN));
    }
    return fs_result(flock(owner->fd, mode | LOCK_NB));
}

static void free_owner(FSNode *node, Owner *owner)
{
    /* Closing is not enough, since the handle may share the description. */
    lock_on_host(owner, &(struct fuse_file_lock) { 0, INT64_MAX, F_UNLCK });
    node->lock_owners = g_slist_remove(node->lock_owners, owner);
    close(owner->fd);
    g_array_unref(owner->ranges);
    g_free(owner);
}

static bool overlap(const struct fuse_file_lock *a,
                    const struct fuse_file_lock *b)
{
    return a->start <= b->end && b->start <= a->end;
}

static void record_range(Owner *owner, const struct fuse_file_lock *lock)
{
    GArray *ranges = owner->ranges;

    for (unsigned i = ranges->len; i--;) {
        struct fuse_file_lock old = g_array_index(ranges, struct fuse_file_lock,
                                                  i);
        struct fuse_file_lock below = old, above = old;

        if (!overlap(&old, lock)) {
            continue;
        }
        g_array_remove_index_fast(ranges, i);
        if (old.start < lock->start) {
            below.end = lock->start - 1;
            g_array_append_val(ranges, below);
        }
        if (old.end > lock->end) {
            above.start = lock->end + 1;
            g_array_append_val(ranges, above);
        }
    }
    if (lock->type != F_UNLCK) {
        g_array_append_val(ranges, *lock);
    }
}

/* The range held by @owner that conflicts with the request @in, or NULL */
static const struct fuse_file_lock *conflict_with(const Owner *owner,
                                                  const struct fuse_lk_in *in)
{
    if (owner->id == in->owner ||
        owner->uses_flock != !!(in->lk_flags & FUSE_LK_FLOCK)) {
        return NULL;
    }
    for (unsigned i = 0; i < owner->ranges->len; i++) {
        const struct fuse_file_lock *held =
            &g_array_index(owner->ranges, struct fuse_file_lock, i);

        if (overlap(held, &in->lk) &&
            (held->type == F_WRLCK || in->lk.type == F_WRLCK)) {
            return held;
        }
    }
    return NULL;
}

/* The guest's lock owner that conflicts with @in, or NULL if there is none */
static const Owner *find_blocker(const FSNode *node,
                                 const struct fuse_lk_in *in)
{
    for (GSList *item = node->lock_owners; item; item = item->next) {
        if (conflict_with(item->data, in)) {
            return item->data;
        }
    }
    return NULL;
}

static void note_host_conflict(VirtIOFS *fs)
{
    fs_note_disturbance(fs, "it met a lock that a program outside held");
}

static bool is_valid_lock(const struct fuse_file_lock *lock)
{
    return lock->start <= lock->end && lock->end <= INT64_MAX &&
           (lock->type == F_RDLCK || lock->type == F_WRLCK ||
            lock->type == F_UNLCK);
}

ssize_t fs_getlk(FSRequest *request)
{
    const struct fuse_lk_in *in = &request->in.lk;
    const Owner *owner = find_owner(request->node, in->owner, false), *blocker;
    struct fuse_lk_in found = { .owner = in->owner };
    struct fuse_lk_out out = { .lk.type = F_UNLCK };
    struct flock range;

    if (!is_valid_lock(&in->lk)) {
        return -EINVAL;
    }
    range = host_range(&in->lk);
    if (fcntl(owner ? owner->fd : request->handle->fd, F_OFD_GETLK, &range)) {
        return -errno;
    }
    if (range.l_type != F_UNLCK) {
        out.lk = (struct fuse_file_lock) {
            range.l_start,
            range.l_len ? range.l_start + (range.l_len - 1) : INT64_MAX,
            range.l_type
        };
        found.lk = (struct fuse_file_lock) {
            MAX(out.lk.start, in->lk.start), MIN(out.lk.end, in->lk.end),
            in->lk.type
        };
        blocker = find_blocker(request->node, &found);
        if (blocker) {
            out.lk.pid = conflict_with(blocker, &found)->pid;
        } else {
            note_host_conflict(request->fs);
        }
    }
    return fs_request_answer(request, &out, sizeof(out));
}

static int try_lock(const FSRequest *request)
{
    const struct fuse_lk_in *in = &request->in.lk;
    Owner *owner = find_owner(request->node, in->owner, uses_flock(request));
    int result;

    if (!is_valid_lock(&in->lk)) {
        return -EINVAL;
    }
    if (!owner && in->lk.type == F_UNLCK) {
        return 0;
    }
    owner = owner ?: add_owner(request);
    if (!owner || (owner->ranges->len >= MAX_RANGES &&
                   in->lk.end != INT64_MAX)) {
        return -ENOLCK;
    }
    result = lock_on_host(owner, &in->lk);
    if (!result) {
        record_range(owner, &in->lk);
    }
    /* flock() gives up the old lock before it tries for the new one. */
    if (!owner->ranges->len || (result < 0 && owner->uses_flock)) {
        free_owner(request->node, owner);
    }
    if (result == -EAGAIN && !find_blocker(request->node, in)) {
        note_host_conflict(request->fs);
    }
    return result;
}

/*
 * Linux's virtio-fs driver never sends FUSE_INTERRUPT, so no signal would end a
 * wait, not even SIGKILL. But it does record the signal in fuse_req.flags, the
 * word before the request's header. Any unexpected value there is ignored.
 */
static bool is_interrupted(const FSRequest *request)
{
    uint64_t flags = 0;

    ldq_le_dma(VIRTIO_DEVICE(request->fs)->dma_as,
               request->element.out_addr[0] - sizeof(flags), &flags,
               MEMTXATTRS_UNSPECIFIED);
    return flags == (LINUX_REQUEST_WAITS | LINUX_REQUEST_INTERRUPTED);
}

static void end_wait(FSRequest *request, int result)
{
    g_queue_remove(&request->fs->lock_waits, request);
    fs_request_finish(request, result);
}

static void retry_after(VirtIOFS *fs, int64_t nanoseconds)
{
    if (fs->lock_waits.length) {
        timer_mod_anticipate_ns(fs->lock_timer, nanoseconds +
                                qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL));
    }
}

void fs_retry_locks(void *opaque)
{
    VirtIOFS *fs = opaque;

    for (GList *item = fs->lock_waits.head, *next; item; item = next) {
        FSRequest *request = item->data;
        int result = is_interrupted(request) ? -EINTR : try_lock(request);

        next = item->next;
        if (result != -EAGAIN) {
            end_wait(request, result);
        }
    }
    retry_after(fs, RETRY_NS);
}

ssize_t fs_setlk(FSRequest *request)
{
    int result = try_lock(request);

    fs_retry_locks(request->fs);
    return result;
}

static const FSRequest *find_wait_of(const VirtIOFS *fs, const Owner *owner)
{
    for (GList *item = fs->lock_waits.head; item; item = item->next) {
        const FSRequest *request = item->data;

        if (request->in.lk.owner == owner->id && !uses_flock(request)) {
            return request;
        }
    }
    return NULL;
}

/* The host's kernel detects no deadlocks among open file description locks. */
static bool would_deadlock(const FSRequest *request)
{
    const FSRequest *wait = request;

    for (int i = 0; wait && i <= MAX_WAITS; i++) {
        const Owner *blocker = find_blocker(wait->node, &wait->in.lk);

        if (blocker && blocker->id == request->in.lk.owner) {
            return true;
        }
        wait = blocker ? find_wait_of(request->fs, blocker) : NULL;
    }
    return false;
}

ssize_t fs_setlkw(FSRequest *request)
{
    VirtIOFS *fs = request->fs;
    int result = fs_setlk(request);

    if (result != -EAGAIN) {
        return result;
    }
    if (!uses_flock(request) && would_deadlock(request)) {
        return -EDEADLK;
    }
    if (fs->lock_waits.length == MAX_WAITS) {
        return -ENOLCK;
    }
    g_queue_push_tail(&fs->lock_waits, request);
    retry_after(fs, RETRY_NS);
    return FS_PENDING;
}

ssize_t fs_interrupt(FSRequest *request)
{
    for (GList *item = request->fs->lock_waits.head; item; item = item->next) {
        FSRequest *wait = item->data;

        if (wait->header.unique == request->in.interrupt.unique) {
            end_wait(wait, -EINTR);
            break;
        }
    }
    return 0;
}

/*
 * A process loses its fcntl() locks when it closes any descriptor of the file.
 */
ssize_t fs_flush(FSRequest *request)
{
    const FSHandle *handle = request->handle;
    Owner *owner = find_owner(request->node, request->in.flush.lock_owner,
                              false);
    int copy;

    if (owner) {
        free_owner(request->node, owner);
        fs_retry_locks(request->fs);
    }
    /* Some file systems, such as NFS, report a failed write only at a close. */
    if ((handle->flags & O_ACCMODE) == O_RDONLY) {
        return 0;
    }
    copy = qemu_dup(handle->fd);
    return copy < 0 ? 0 : fs_result(close(copy));
}

/*
 * FUSE_FLUSH has released the locks of processes by now. Those that remain
 * belong to the open file, and end with it.
 */
void fs_unlock_handle(VirtIOFS *fs, FSHandle *handle)
{
    for (GList *item = fs->lock_waits.head, *next; item; item = next) {
        FSRequest *wait = item->data;

        next = item->next;
        if (wait->handle == handle) {
            end_wait(wait, -EBADF);
        }
    }
    for (GSList *item = handle->node->lock_owners, *next; item; item = next) {
        Owner *owner = item->data;

        next = item->next;
        if (owner->handle == handle) {
            free_owner(handle->node, owner);
        }
    }
    fs_retry_locks(fs);
}

void fs_drop_lock_waits(VirtIOFS *fs)
{
    g_queue_clear_full(&fs->lock_waits, (GDestroyNotify)fs_request_drop);
    timer_del(fs->lock_timer);
}
