/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Show files as they look by the guest's own clock
 *
 * What the guest changes gets the host's time on the host, and shows the
 * guest's time to the guest. The two differ on a repeatable machine, and while
 * sampling slows the clock.
 *
 * A repeatable machine must also see nothing that only the host's file system
 * decides. So there, files are numbered as the guest meets them. A file's time
 * of modification stays an input, since make and Python rely on it.
 */

#include "qemu/osdep.h"
#include "accel/pmu/repeatable.h"
#include "accel/pmu/slow-clock.h"
#include "qemu/timer.h"
#include "qemu/xxhash.h"
#include "virtio-fs.h"

#define YEAR_SECONDS (366 * 24 * 3600)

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

/* In nanoseconds since 1970, or 0 if it is the host's */
static int64_t guest_date(void)
{
    int64_t lag;

    if (pmu_repeatable) {
        return pmu_clock_date();
    }
    lag = pmu_slow_clock_lag();
    return lag ? g_get_real_time() * SCALE_US - lag : 0;
}

static GHashTable *known_files(void)
{
    if (!machine.files) {
        machine.files = g_hash_table_new_full(hash_id, is_same_id, g_free,
                                              NULL);
        machine.first_date = guest_date();
        machine.first_host_second = time(NULL);
    }
    return machine.files;
}

static File *find_file(const struct statx *status)
{
    FSFileId id = fs_file_id(status);

    return machine.files ? g_hash_table_lookup(machine.files, &id) : NULL;
}

static File *file_of(const struct statx *status)
{
    File *file = find_file(status);

    if (!file) {
        file = g_new(File, 1);
        *file = (File) { fs_file_id(status), ++machine.last_number };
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
    /* Others add to a directory all the time, which must not move a count. */
    if (file->date && (S_ISREG(status->stx_mode) || !pmu_repeatable) &&
        memcmp(&file->host_time, &status->stx_mtime, sizeof(file->host_time))) {
        bool is_chosen = status->stx_mtime.tv_sec < machine.first_host_second;

        set_date(status, is_chosen ? 0 : guest_date());
    }
}

void fs_disguise(struct statx *status)
{
    const File *file = pmu_repeatable ? file_of(status) : find_file(status);

    if (!file) {
        return;
    }
    date_change_by_host(file, status);
    if (file->date) {
        status->stx_mtime.tv_sec = file->date / NANOSECONDS_PER_SECOND;
        status->stx_mtime.tv_nsec = file->date % NANOSECONDS_PER_SECOND;
    }
    if (!pmu_repeatable) {
        return;
    }
    status->stx_ino = file->number;
    status->stx_atime = status->stx_ctime = status->stx_mtime;
    if (S_ISDIR(status->stx_mode)) {
        status->stx_size = FS_BLOCK_BYTES;
        status->stx_nlink = 1;
    }
    status->stx_blocks = DIV_ROUND_UP(status->stx_size, FS_BLOCK_BYTES) *
                         (FS_BLOCK_BYTES / 512);
}

int64_t fs_disguise_date(int fd)
{
    struct statx status;
    const File *file = NULL;

    if (machine.files && !fs_status(fd, "", &status)) {
        file = find_file(&status);
    }
    return file ? file->date : 0;
}

/* Only some file systems give a new file the inode of a deleted one. */
void fs_disguise_new_file(int fd)
{
    int64_t date = guest_date();
    struct statx status;

    if (date && !fs_status(fd, "", &status)) {
        forget_file(&status);
        set_date(&status, date);
    }
}

void fs_disguise_change(int fd)
{
    int64_t date = guest_date();
    struct statx status;

    if (date && !fs_status(fd, "", &status)) {
        set_date(&status, date);
    }
}

void fs_disguise_forget(int fd)
{
    struct statx status;

    if (machine.files && !fs_status(fd, "", &status) && !status.stx_nlink) {
        forget_file(&status);
    }
}

/*
 * A time that comes from a repeatable machine's clock means nothing to the
 * host. Changes @time to what the host is to have, and returns the guest's
 * date for it, or 0 if the two are the same.
 */
static int64_t convert_for_host(struct timespec *time)
{
    int64_t now = pmu_clock_date() / NANOSECONDS_PER_SECOND;
    int64_t host_now = g_get_real_time() / G_USEC_PER_SEC;
    int64_t date;

    known_files();
    if ((uint64_t)time->tv_nsec >= NANOSECONDS_PER_SECOND ||
        time->tv_sec < now - YEAR_SECONDS ||
        time->tv_sec > now + YEAR_SECONDS) {
        return 0;
    }
    date = time->tv_sec * NANOSECONDS_PER_SECOND + time->tv_nsec;
    if (date >= machine.first_date - NANOSECONDS_PER_SECOND &&
        time->tv_sec <= now + 1) {
        /*
         * It is of this run, which the host may have got through at any pace.
         */
        time->tv_nsec = UTIME_NOW;
    } else if (time->tv_sec > host_now) {
        time->tv_sec += host_now - now;
    } else {
        return 0;
    }
    return date;
}

int fs_disguise_set_times(int fd, const struct timespec times[2])
{
    struct timespec for_host[] = { times[0], times[1] };
    struct statx status;
    int64_t date = 0;

    if (pmu_repeatable) {
        convert_for_host(&for_host[0]);
        date = convert_for_host(&for_host[1]);
    }
    if (utimensat(AT_FDCWD, fs_proc_path(fd).text, for_host, 0)) {
        return -errno;
    }
    if (machine.files && times[1].tv_nsec != UTIME_OMIT &&
        !fs_status(fd, "", &status)) {
        set_date(&status, date);
    }
    return 0;
}
