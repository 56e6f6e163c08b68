/*
 * Save a booted guest in the cache, and resume it in later runs
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/cache.h"
#include "util/output.h"
#include "util/report.h"
#include "vm/cache-keys.h"
#include "vm/snapshot.h"

/* Whether one of these KEY=VALUE settings has a file as its value. */
static bool names_a_file(char **settings)
{
    for (; *settings; settings++) {
        const char *equals = strchr(*settings, '=');

        if (equals && g_file_test(equals + 1, G_FILE_TEST_IS_REGULAR)) {
            return true;
        }
    }
    return false;
}

static bool may_use_snapshot(const VmConfig *config, const Parts *parts)
{
    /*
     * With --qemu-arg, QEMU may use files that the key doesn't cover, and the
     * user may want to watch the boot itself. Nor does the key cover a file
     * that the machine's options name, such as an IMC catalog.
     */
    return parts->qemu_is_ours && !config->no_snapshot && !config->verbose &&
           !config->gdb && !*config->qemu_arguments &&
           !names_a_file(config->machine_options);
}

/*
 * Marks a file of translations as used. If QEMU has yet to create it, older
 * files are pruned to make room.
 */
static void use_translations(const char *path)
{
    g_autofree char *directory = g_path_get_dirname(path);

    g_mkdir_with_parents(directory, 0755);
    if (utimensat(AT_FDCWD, path, NULL, 0)) {
        cache_prune_beside(path);
    }
}

void snapshot_find(Snapshot *snapshot, const VmConfig *config,
                   const Parts *parts, char **command, const char *program,
                   LoopFn *on_running, void *opaque)
{
    *snapshot = (Snapshot) {
        SNAPSHOT_UNUSED, .fd = -1, .on_running = on_running, .opaque = opaque,
    };
    if (!may_use_snapshot(config, parts)) {
        return;
    }
    snapshot->path = key_of_snapshot(config, parts, command);
    snapshot->fd = open(snapshot->path, O_RDONLY | O_CLOEXEC);
    if (snapshot->fd >= 0) {
        Translations *files = &snapshot->translations;

        files->machine = key_of_translations(config, parts, command);
        files->program = key_of_program(config, files->machine, program);
        use_translations(files->machine);
        use_translations(files->program);
        snapshot->state = SNAPSHOT_PRESENT;
        return;
    }
    /*
     * The file stays unnamed until it is complete, so no run sees half of it.
     */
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
    g_free(snapshot->translations.machine);
    g_free(snapshot->translations.program);
}

void snapshot_discard(Snapshot *snapshot)
{
    unlink(snapshot->path);
}

/*
 * Nothing writes to a snapshot once it is saved, so damage shows as a changed
 * modification time. The expected time is stored after the state, where QEMU
 * doesn't read. It is a second in the past, so that even an immediate write on
 * a file system with coarse times gives a different one.
 */
static bool record_modification_time(int fd)
{
    time_t saved_at = time(NULL) - 1;
    struct timespec times[] = { { .tv_nsec = UTIME_NOW }, { saved_at } };
    off_t end = lseek(fd, 0, SEEK_END);

    return pwrite(fd, &saved_at, sizeof(saved_at), end) == sizeof(saved_at) &&
           !futimens(fd, times);
}

bool snapshot_is_intact(const Snapshot *snapshot)
{
    struct stat status;
    time_t saved_at;

    return !fstat(snapshot->fd, &status) &&
           pread(snapshot->fd, &saved_at, sizeof(saved_at),
                 status.st_size - sizeof(saved_at)) == sizeof(saved_at) &&
           status.st_mtime == saved_at;
}

/* If a step fails, the cache gets no snapshot, and the next run boots. */
static void add_to_cache(const Snapshot *snapshot)
{
    g_autofree char *unnamed = output_name_of_fd(snapshot->fd);

    if (!record_modification_time(snapshot->fd) || fsync(snapshot->fd)) {
        return;
    }
    if (!linkat(AT_FDCWD, unnamed, AT_FDCWD, snapshot->path,
                AT_SYMLINK_FOLLOW)) {
        cache_prune_beside(snapshot->path);
    }
}

/*
 * With mapped-ram, zero pages are holes in the file, and cost nothing to load.
 */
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
        /* Restore the default capabilities, which a client of --qmp expects. */
        set_capabilities(snapshot->monitor, false);
        snapshot->on_running(snapshot->opaque);
    } else if (strstr(monitor_error(reply), "not finalized")) {
        /* QEMU announces the end of a migration a moment early, so retry. */
        monitor_execute(snapshot->monitor, "cont", NULL, on_continued,
                        snapshot);
    } else {
        monitor_execute(snapshot->monitor, "quit", NULL, NULL, NULL);
    }
}

static void finish_migration(Snapshot *snapshot, bool succeeded)
{
    Monitor *monitor = snapshot->monitor;

    snapshot->is_migrating = false;
    if (snapshot->state == SNAPSHOT_PRESENT && !succeeded) {
        monitor_execute(monitor, "quit", NULL, NULL, NULL);
        return;
    }
    monitor_execute(monitor, "cont", NULL, on_continued, snapshot);
    if (snapshot->state == SNAPSHOT_MISSING && succeeded) {
        add_to_cache(snapshot);
    }
}

void snapshot_handle_status(Snapshot *snapshot, const char *status)
{
    bool completed = g_str_equal(status, "completed");

    if (snapshot->is_migrating &&
        (completed || g_str_equal(status, "failed"))) {
        finish_migration(snapshot, completed);
    }
}

static void on_migration_started(JsonNode *reply, void *opaque)
{
    Snapshot *snapshot = opaque;

    if (monitor_error(reply) && snapshot->is_migrating) {
        finish_migration(snapshot, false);
    }
}

static void start_migration(Snapshot *snapshot, Monitor *monitor,
                            const char *command)
{
    g_autofree char *path = output_name_of_fd(snapshot->fd);
    g_autofree char *uri = g_strconcat("file:", path, NULL);

    snapshot->monitor = monitor;
    snapshot->is_migrating = true;
    set_capabilities(monitor, true);
    monitor_execute(monitor, command,
                    g_variant_new_parsed("{'uri': <%s>}", uri),
                    on_migration_started, snapshot);
}

void snapshot_load(Snapshot *snapshot, Monitor *monitor)
{
    struct timespec times[] = {
        { .tv_nsec = UTIME_NOW }, { .tv_nsec = UTIME_OMIT }
    };

    /* Set the access time, since the cache evicts the least recently used. */
    futimens(snapshot->fd, times);
    start_migration(snapshot, monitor, "migrate-incoming");
}

void snapshot_save(Snapshot *snapshot, Monitor *monitor)
{
    monitor_execute(monitor, "stop", NULL, NULL, NULL);
    monitor_execute(monitor, "migrate-set-parameters", g_variant_new_parsed(
        "{'max-bandwidth': <%x>}", (int64_t)1 << 40), NULL, NULL);
    start_migration(snapshot, monitor, "migrate");
}
