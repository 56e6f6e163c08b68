/*
 * Resume a guest that has booted before
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "vm/snapshot.h"

/* Each takes some hundred megabytes. */
#define KEEP_NEWEST 8
/* So that a suite which goes through many machines doesn't evict its own. */
#define KEEP_RECENT 48
#define RECENT_SECONDS 3600

/* With mapped-ram, pages of zeros are holes, which cost no time to load. */
#define CAPABILITIES(state) "\"capabilities\": [" \
    "{\"capability\": \"mapped-ram\", \"state\": " #state "}," \
    "{\"capability\": \"events\", \"state\": " #state "}]"

static bool is_allowed(const Options *options, const Parts *parts)
{
    /* Other words for QEMU may name any file, or be about the boot itself. */
    return parts->qemu_is_ours && !options->arch->cannot_migrate &&
           !options->no_snapshot && !options->verbose && !options->gdb &&
           !*options->qemu_arguments;
}

static void hash_words(GChecksum *sum, const char *const *words)
{
    for (; *words; words++) {
        if (words[1] && g_str_equal(*words, "-qmp")) {
            words++;
            continue;
        }
        g_checksum_update(sum, (const guchar *)*words, strlen(*words) + 1);
        /* These name host directories and files that the state doesn't know. */
        if (words[1] && (g_str_equal(*words, "-fsdev") ||
                         g_str_equal(*words, "-accel"))) {
            words++;
        }
    }
}

static void hash_file(GChecksum *sum, const char *path, const char *cache)
{
    struct stat status;

    if (path && !stat(path, &status)) {
        int64_t stamp[] = {
            status.st_ino, status.st_size,
            status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
        };

        g_checksum_update(sum, (const guchar *)stamp, sizeof(stamp));
        /* Ours are never rewritten, and a mere hard link moves this time. */
        if (!g_str_has_prefix(path, cache)) {
            g_checksum_update(sum, (const guchar *)&status.st_ctim,
                              sizeof(status.st_ctim));
        }
    }
}

/* The name covers all that went into the state, so none is ever stale. */
static char *path_for(const Options *options, const Parts *parts,
                      char **command)
{
    const char *files[] = {
        parts->qemu, parts->model, parts->kernel, parts->initramfs,
        parts->root, parts->modules, options->root_image,
    };
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *parent = g_path_get_dirname(parts->snapshots);
    g_autofree char *cache = g_strconcat(parent, "/", NULL);

    hash_words(sum, (const char **)command);
    hash_words(sum, options->arch->modules);
    hash_words(sum, (const char **)options->modules);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        hash_file(sum, files[i], cache);
    }
    return g_strdup_printf("%s/%s-%.32s", parts->snapshots, options->arch->name,
                           g_checksum_get_string(sum));
}

void snapshot_find(Snapshot *snapshot, const Options *options,
                   const Parts *parts, char **command)
{
    *snapshot = (Snapshot) { SNAPSHOT_UNUSED, .fd = -1 };
    if (!is_allowed(options, parts)) {
        return;
    }
    snapshot->path = path_for(options, parts, command);
    snapshot->fd = open(snapshot->path, O_RDONLY | O_CLOEXEC);
    if (snapshot->fd >= 0) {
        futimens(snapshot->fd, NULL);
        snapshot->state = SNAPSHOT_PRESENT;
        return;
    }
    /* It gets its name only once it is whole. */
    g_mkdir_with_parents(parts->snapshots, 0755);
    snapshot->fd = open(parts->snapshots, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (snapshot->fd >= 0) {
        snapshot->state = SNAPSHOT_MISSING;
    }
}

void snapshot_free(Snapshot *snapshot)
{
    close(snapshot->fd);
    g_free(snapshot->path);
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

/* QEMU reads no further than the state, which the checksum follows. */
static bool append_checksum(int fd)
{
    off_t size = lseek(fd, 0, SEEK_END);
    uint64_t sum = checksum(fd, size);

    return pwrite(fd, &sum, sizeof(sum), size) == sizeof(sum);
}

bool snapshot_is_whole(const Snapshot *snapshot)
{
    uint64_t sum;
    off_t size = lseek(snapshot->fd, -(off_t)sizeof(sum), SEEK_END);

    return pread(snapshot->fd, &sum, sizeof(sum), size) == sizeof(sum) &&
           sum == checksum(snapshot->fd, size);
}

static int64_t last_use(const char *path)
{
    struct stat status;

    return stat(path, &status) ? 0 : status.st_mtime;
}

static int newest_first(const void *a, const void *b)
{
    return CLAMP(last_use(*(char **)b) - last_use(*(char **)a), -1, 1);
}

static void prune_beside(const char *path)
{
    g_autofree char *directory = g_path_get_dirname(path);
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    const char *name;

    while (entries && (name = g_dir_read_name(entries))) {
        g_ptr_array_add(paths, g_build_filename(directory, name, NULL));
    }
    g_ptr_array_sort(paths, newest_first);
    for (unsigned int i = KEEP_NEWEST; i < paths->len; i++) {
        if (i >= KEEP_RECENT ||
            time(NULL) - last_use(paths->pdata[i]) > RECENT_SECONDS) {
            unlink(paths->pdata[i]);
        }
    }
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
        prune_beside(snapshot->path);
    }
}

static void on_continued(const char *reply, void *opaque)
{
    Snapshot *snapshot = opaque;

    if (!monitor_is_error(reply)) {
        /* A client of --qmp expects QEMU's defaults. */
        monitor_execute(snapshot->monitor, "migrate-set-capabilities",
                        CAPABILITIES(false), NULL, NULL);
        snapshot->guest_runs = true;
    } else if (strstr(reply, "not finalized")) {
        /* QEMU announces the end of a migration a moment early. */
        monitor_execute(snapshot->monitor, "cont", "", on_continued, snapshot);
    } else {
        monitor_execute(snapshot->monitor, "quit", "", NULL, NULL);
    }
}

static void finish(Snapshot *snapshot, bool succeeded)
{
    Monitor *monitor = snapshot->monitor;

    snapshot->is_migrating = false;
    if (snapshot->state == SNAPSHOT_PRESENT && !succeeded) {
        monitor_execute(monitor, "quit", "", NULL, NULL);
        return;
    }
    monitor_execute(monitor, "cont", "", on_continued, snapshot);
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

static void on_started(const char *reply, void *opaque)
{
    Snapshot *snapshot = opaque;

    if (monitor_is_error(reply) && snapshot->is_migrating) {
        finish(snapshot, false);
    }
}

static void migrate(Snapshot *snapshot, Monitor *monitor, const char *command)
{
    g_autofree char *path = path_of_descriptor(snapshot);
    g_autofree char *uri = g_strdup_printf("\"uri\": \"file:%s\"", path);

    snapshot->monitor = monitor;
    snapshot->is_migrating = true;
    monitor_execute(monitor, "migrate-set-capabilities", CAPABILITIES(true),
                    NULL, NULL);
    monitor_execute(monitor, command, uri, on_started, snapshot);
}

void snapshot_load(Snapshot *snapshot, Monitor *monitor)
{
    migrate(snapshot, monitor, "migrate-incoming");
}

void snapshot_save(Snapshot *snapshot, Monitor *monitor)
{
    monitor_execute(monitor, "stop", "", NULL, NULL);
    monitor_execute(monitor, "migrate-set-parameters",
                    "\"max-bandwidth\": 1099511627776", NULL, NULL);
    migrate(snapshot, monitor, "migrate");
}
