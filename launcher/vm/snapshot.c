/*
 * Resume a guest that has booted before
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "util/cache.h"
#include "util/report.h"
#include "vm/keys.h"
#include "vm/snapshot.h"

static bool is_allowed(const VmConfig *config, const Parts *parts)
{
    /* Other words for QEMU may name any file, or be about the boot itself. */
    return parts->qemu_is_ours && !config->no_snapshot && !config->verbose &&
           !config->gdb && !*config->qemu_arguments;
}

/* QEMU writes the file. */
static char *translations_for(const VmConfig *config, const Parts *parts,
                              char **command)
{
    char *path = key_of_translations(config, parts, command);

    g_mkdir_with_parents(parts->translations, 0755);
    if (utimensat(AT_FDCWD, path, NULL, 0)) {
        cache_prune_beside(path);
    }
    return path;
}

void snapshot_find(Snapshot *snapshot, const VmConfig *config,
                   const Parts *parts, char **command, LoopFn *on_running,
                   void *opaque)
{
    *snapshot = (Snapshot) {
        SNAPSHOT_UNUSED, .fd = -1, .on_running = on_running, .opaque = opaque,
    };
    if (!is_allowed(config, parts)) {
        return;
    }
    if (config->arch->cannot_migrate) {
        snapshot->translations = translations_for(config, parts, command);
        return;
    }
    snapshot->path = key_of_snapshot(config, parts, command);
    snapshot->fd = open(snapshot->path, O_RDONLY | O_CLOEXEC);
    if (snapshot->fd >= 0) {
        snapshot->translations = translations_for(config, parts, command);
        snapshot->state = SNAPSHOT_PRESENT;
        return;
    }
    /* It gets its name only once it is whole. */
    g_mkdir_with_parents(parts->snapshots, 0755);
    snapshot->fd = open(parts->snapshots, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (snapshot->fd >= 0) {
        snapshot->state = SNAPSHOT_MISSING;
    } else if (errno == EOPNOTSUPP) {
        report("every run boots, as the file system of %s has no O_TMPFILE; "
               "PERFVM_CACHE_DIR can name a local one", parts->snapshots);
    }
}

void snapshot_free(Snapshot *snapshot)
{
    close(snapshot->fd);
    g_free(snapshot->path);
    g_free(snapshot->translations);
}

void snapshot_discard(Snapshot *snapshot)
{
    unlink(snapshot->path);
}

/*
 * Of the file's first @size bytes. Pages of zeros add nothing, so the holes,
 * which are most of it, need not be read.
 */
static uint64_t checksum(int fd, off_t size)
{
    static const uint8_t zeros[4096];
    static uint8_t data[64 * sizeof(zeros)];
    uint64_t sum = size;
    off_t offset = 0;

    while ((offset = lseek(fd, offset, SEEK_DATA)) >= 0 && offset < size) {
        ssize_t length;

        offset -= offset % sizeof(zeros);
        length = pread(fd, data, MIN(sizeof(data), size - offset), offset);
        if (length <= 0) {
            return ~sum;
        }
        for (ssize_t i = 0; i < length; i += sizeof(zeros)) {
            size_t part = MIN(sizeof(zeros), length - i);

            if (memcmp(data + i, zeros, part)) {
                sum += XXH3_64bits_withSeed(data + i, part, offset + i);
            }
        }
        offset += length;
    }
    return sum;
}

/* Never 0, which is all that a file system with coarse times keeps. */
static long seal_of(uint64_t sum)
{
    return 1 + sum % 999999999;
}

/*
 * Note the use, and put part of the checksum in the time's nanoseconds. Any
 * write changes those, so a file that still has them need not be read.
 */
static void seal(int fd, uint64_t sum)
{
    struct timespec now = { time(NULL), seal_of(sum) };

    futimens(fd, (struct timespec[]) { now, now });
}

/* QEMU reads no further than the state, which the checksum follows. */
static bool append_checksum(int fd)
{
    off_t size = lseek(fd, 0, SEEK_END);
    uint64_t sum = checksum(fd, size);

    if (pwrite(fd, &sum, sizeof(sum), size) != sizeof(sum)) {
        return false;
    }
    seal(fd, sum);
    return true;
}

bool snapshot_is_whole(const Snapshot *snapshot)
{
    uint64_t sum;
    off_t size = lseek(snapshot->fd, -(off_t)sizeof(sum), SEEK_END);
    struct stat status;

    if (pread(snapshot->fd, &sum, sizeof(sum), size) != sizeof(sum) ||
        fstat(snapshot->fd, &status) ||
        (status.st_mtim.tv_nsec != seal_of(sum) &&
         sum != checksum(snapshot->fd, size))) {
        return false;
    }
    seal(snapshot->fd, sum);
    return true;
}

static char *path_of_descriptor(const Snapshot *snapshot)
{
    return g_strdup_printf("/proc/%d/fd/%d", getpid(), snapshot->fd);
}

static void publish(const Snapshot *snapshot)
{
    g_autofree char *unnamed = path_of_descriptor(snapshot);

    if (append_checksum(snapshot->fd) && !fdatasync(snapshot->fd) &&
        !linkat(AT_FDCWD, unnamed, AT_FDCWD, snapshot->path,
                AT_SYMLINK_FOLLOW)) {
        cache_prune_beside(snapshot->path);
    }
}

/* With mapped-ram, pages of zeros are holes, which cost no time to load. */
static void set_capabilities(Monitor *monitor, gboolean state)
{
    monitor_execute(monitor, "migrate-set-capabilities", g_variant_new_parsed(
        "{'capabilities': <[{'capability': <'mapped-ram'>, 'state': <%b>},"
        "{'capability': <'events'>, 'state': <%b>}]>}", state, state),
        NULL, NULL);
}

static void on_continued(JsonNode *reply, void *opaque)
{
    Snapshot *snapshot = opaque;

    if (!monitor_error(reply)) {
        /* A client of --qmp expects QEMU's defaults. */
        set_capabilities(snapshot->monitor, false);
        snapshot->on_running(snapshot->opaque);
    } else if (strstr(monitor_error(reply), "not finalized")) {
        /* QEMU announces the end of a migration a moment early. */
        monitor_execute(snapshot->monitor, "cont", NULL, on_continued,
                        snapshot);
    } else {
        monitor_execute(snapshot->monitor, "quit", NULL, NULL, NULL);
    }
}

static void finish(Snapshot *snapshot, bool succeeded)
{
    Monitor *monitor = snapshot->monitor;

    snapshot->is_migrating = false;
    if (snapshot->state == SNAPSHOT_PRESENT && !succeeded) {
        monitor_execute(monitor, "quit", NULL, NULL, NULL);
        return;
    }
    monitor_execute(monitor, "cont", NULL, on_continued, snapshot);
    if (snapshot->state == SNAPSHOT_MISSING && succeeded) {
        publish(snapshot);
    }
}

void snapshot_follow(Snapshot *snapshot, const char *status)
{
    bool completed = g_str_equal(status, "completed");

    if (snapshot->is_migrating &&
        (completed || g_str_equal(status, "failed"))) {
        finish(snapshot, completed);
    }
}

static void on_started(JsonNode *reply, void *opaque)
{
    Snapshot *snapshot = opaque;

    if (monitor_error(reply) && snapshot->is_migrating) {
        finish(snapshot, false);
    }
}

static void migrate(Snapshot *snapshot, Monitor *monitor, const char *command)
{
    g_autofree char *path = path_of_descriptor(snapshot);
    g_autofree char *uri = g_strconcat("file:", path, NULL);

    snapshot->monitor = monitor;
    snapshot->is_migrating = true;
    set_capabilities(monitor, true);
    monitor_execute(monitor, command,
                    g_variant_new_parsed("{'uri': <%s>}", uri), on_started,
                    snapshot);
}

void snapshot_load(Snapshot *snapshot, Monitor *monitor)
{
    migrate(snapshot, monitor, "migrate-incoming");
}

void snapshot_save(Snapshot *snapshot, Monitor *monitor)
{
    monitor_execute(monitor, "stop", NULL, NULL, NULL);
    monitor_execute(monitor, "migrate-set-parameters", g_variant_new_parsed(
        "{'max-bandwidth': <%x>}", (int64_t)1 << 40), NULL, NULL);
    migrate(snapshot, monitor, "migrate");
}
