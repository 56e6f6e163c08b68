/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The guest's view of file times and inode numbers
 *
 * A file that the guest changes has the host's time on the host, but shows the
 * guest's time to the guest. The two clocks differ on a repeatable machine, and
 * while sampling slows the guest's clock.
 *
 * A repeatable machine must also see nothing that depends on the host's file
 * system, so its inodes are numbered in the order that it first sees them.
 * Modification times do pass through, since make and Python rely on them.
 */

#include "qemu/osdep.h"
#include "accel/repeatable.h"
#include "accel/pmu/slow-clock.h"
#include "virtio-fs.h"

#define YEAR_SECONDS (366 * 24 * 3600)

typedef struct File {
    FSFileId id;
    uint64_t number;
    int64_t date;       /* guest time of its last change, in ns, or 0 */
    struct statx_timestamp host_time;   /* the host's mtime after that change */
} File;

/* All shares use one table, since a file may lie in several of them. */
static struct {
    GHashTable *files;
    uint64_t last_number;
    int64_t first_date;
    time_t first_host_second;
} machine;

/* The guest's time in ns since 1970, or 0 if it equals the host's */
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
        machine.files = g_hash_table_new_full(fs_file_id_hash, fs_file_id_equal,
                                              g_free, NULL);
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

static File *find_or_add_file(const struct statx *status)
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
    File *file = find_or_add_file(status);

    file->date = date;
    file->host_time = status->stx_mtime;
}

/*
 * If the host has modified a file since the guest did, date that change at the
 * guest's present time. An mtime from before this run can only have been set on
 * purpose, so the guest sees it unchanged.
 */
static void notice_host_change(const File *file, const struct statx *status)
{
    /* Host programs change directories all the time, which must not count. */
    bool follows_host = S_ISREG(status->stx_mode) || !pmu_repeatable;

    if (file->date && follows_host &&
        memcmp(&file->host_time, &status->stx_mtime, sizeof(file->host_time))) {
        bool is_old = status->stx_mtime.tv_sec < machine.first_host_second;

        set_date(status, is_old ? 0 : guest_date());
    }
}

void fs_view_apply(struct statx *status)
{
    const File *file = pmu_repeatable ? find_or_add_file(status)
                                      : find_file(status);

    if (!file) {
        return;
    }
    notice_host_change(file, status);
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

int64_t fs_view_date(int fd)
{
    struct statx status;
    const File *file = NULL;

    if (machine.files && !fs_statx(fd, "", &status)) {
        file = find_file(&status);
    }
    return file ? file->date : 0;
}

/*
 * Some host file systems reuse the inode of a deleted file. Drop any old entry,
 * so that a new file gets a new number on every host.
 */
void fs_view_note_new_file(int fd)
{
    int64_t date = guest_date();
    struct statx status;

    if (date && !fs_statx(fd, "", &status)) {
        forget_file(&status);
        set_date(&status, date);
    }
}

void fs_view_note_change(int fd)
{
    int64_t date = guest_date();
    struct statx status;

    if (date && !fs_statx(fd, "", &status)) {
        set_date(&status, date);
    }
}

void fs_view_forget(int fd)
{
    struct statx status;

    if (machine.files && !fs_statx(fd, "", &status) && !status.stx_nlink) {
        forget_file(&status);
    }
}

/*
 * A time taken from a repeatable machine's clock means nothing to the host.
 * Convert @time to the value to store on the host. Returns the date that the
 * guest should see, or 0 if @time needed no conversion.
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
         * The time lies within this run. The host's clock has advanced at an
         * unrelated pace, so the best match is its present time.
         */
        time->tv_nsec = UTIME_NOW;
    } else if (time->tv_sec > host_now) {
        time->tv_sec += host_now - now;
    } else {
        return 0;
    }
    return date;
}

int fs_view_set_times(int fd, const struct timespec times[2])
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
        !fs_statx(fd, "", &status)) {
        set_date(&status, date);
    }
    return 0;
}
