/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * On a repeatable machine: hide what only the host's file system decides
 *
 * Files are numbered as the guest meets them. A file's time of modification is
 * an input, since make and Python rely on it. What the guest changes gets the
 * host's time on the host, and shows the guest's time to the guest.
 */

#include "qemu/osdep.h"
#include "accel/pmu/repeatable.h"
#include "qemu/timer.h"
#include "qemu/xxhash.h"
#include "virtio-fs.h"

#define BLOCK_BYTES 4096

typedef struct File {
    FSFileId id;
    uint64_t number;
    int64_t date;       /* of the guest's last change, or 0 */
    struct statx_timestamp host_time;   /* what that change left there */
} File;

/* One for all shares, since a file may lie in several. */
static struct {
    GHashTable *files;
    uint64_t last_number;
    int64_t first_date;
    time_t first_host_second;
} machine;

static guint hash_id(const void *opaque)
{
    const FSFileId *id = opaque;

    return qemu_xxhash4(id->device, id->inode);
}

static gboolean is_same_id(const void *a, const void *b)
{
    return !memcmp(a, b, sizeof(FSFileId));
}

static GHashTable *known_files(void)
{
    if (!machine.files) {
        machine.files = g_hash_table_new_full(hash_id, is_same_id, g_free,
                                              NULL);
        machine.first_date = pmu_clock_date() - pmu_clock_read();
        machine.first_host_second = time(NULL);
    }
    return machine.files;
}

static File *file_of(const struct statx *status)
{
    FSFileId id = fs_file_id(status);
    File *file = g_hash_table_lookup(known_files(), &id);

    if (!file) {
        file = g_new(File, 1);
        *file = (File) { id, ++machine.last_number };
        g_hash_table_add(known_files(), file);
    }
    return file;
}

static void forget_file(const struct statx *status)
{
    FSFileId id = fs_file_id(status);

    g_hash_table_remove(known_files(), &id);
}

static void set_date(const struct statx *status, int64_t date)
{
    File *file = file_of(status);

    file->date = date;
    file->host_time = status->stx_mtime;
}

/*
 * A file that the host has written since the guest did is the newest of all.
 * But a time from before the run was chosen, and stands as it is.
 */
static void date_change_by_host(const File *file, const struct statx *status)
{
    if (file->date && S_ISREG(status->stx_mode) &&
        memcmp(&file->host_time, &status->stx_mtime, sizeof(file->host_time))) {
        bool is_chosen = status->stx_mtime.tv_sec < machine.first_host_second;

        set_date(status, is_chosen ? 0 : pmu_clock_date());
    }
}

void fs_disguise(struct statx *status)
{
    const File *file;

    if (!pmu_repeatable) {
        return;
    }
    file = file_of(status);
    date_change_by_host(file, status);
    status->stx_ino = file->number;
    if (file->date) {
        status->stx_mtime.tv_sec = file->date / NANOSECONDS_PER_SECOND;
        status->stx_mtime.tv_nsec = file->date % NANOSECONDS_PER_SECOND;
    }
    status->stx_atime = status->stx_ctime = status->stx_mtime;
    if (S_ISDIR(status->stx_mode)) {
        status->stx_size = BLOCK_BYTES;
        status->stx_nlink = 1;
    }
    status->stx_blocks = DIV_ROUND_UP(status->stx_size, BLOCK_BYTES) *
                         (BLOCK_BYTES / 512);
}

/* Only some file systems give a new file the inode of a deleted one. */
void fs_disguise_new_file(int fd)
{
    struct statx status;

    if (pmu_repeatable && !fs_status(fd, "", &status)) {
        forget_file(&status);
        set_date(&status, pmu_clock_date());
    }
}

void fs_disguise_change(int fd)
{
    struct statx status;

    if (pmu_repeatable && !fs_status(fd, "", &status)) {
        set_date(&status, pmu_clock_date());
    }
}

void fs_disguise_forget(int fd)
{
    struct statx status;

    if (pmu_repeatable && !fs_status(fd, "", &status) && !status.stx_nlink) {
        forget_file(&status);
    }
}

/* Returns 0 unless @time comes from the guest's clock. */
static int64_t guest_date_of(struct timespec time)
{
    int64_t now = pmu_clock_date();

    known_files();
    if (time.tv_nsec == UTIME_NOW) {
        return now;
    }
    if (time.tv_sec < machine.first_date / NANOSECONDS_PER_SECOND ||
        time.tv_sec > now / NANOSECONDS_PER_SECOND + 1 ||
        (uint64_t)time.tv_nsec >= NANOSECONDS_PER_SECOND) {
        return 0;
    }
    return time.tv_sec * NANOSECONDS_PER_SECOND + time.tv_nsec;
}

int fs_disguise_set_times(int fd, const struct timespec times[2])
{
    struct timespec for_host[] = { times[0], times[1] };
    struct statx status;

    for (int i = 0; pmu_repeatable && i < ARRAY_SIZE(for_host); i++) {
        if (guest_date_of(times[i])) {
            for_host[i].tv_nsec = UTIME_NOW;
        }
    }
    if (utimensat(AT_FDCWD, fs_proc_path(fd).text, for_host, 0)) {
        return -errno;
    }
    if (pmu_repeatable && times[1].tv_nsec != UTIME_OMIT &&
        !fs_status(fd, "", &status)) {
        set_date(&status, guest_date_of(times[1]));
    }
    return 0;
}
