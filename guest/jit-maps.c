/*
 * Keep a JIT's names for its code beside the recordings that need them
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * A JIT writes /tmp/perf-PID.map, which goes with the guest. Process ids recur
 * in every run, so each recording gets a directory of its own for these files.
 */

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "guest/init.h"

#define RECORDING_MAGIC "PERFILE2"

typedef bool JitMapFn(const char *map, const char *argument);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static StringList outputs;

static void note_output(const char *link)
{
    char path[PATH_MAX] = "";

    (void)!readlink(link, path, sizeof(path) - 1);
    for (size_t i = 0; i < outputs.count; i++) {
        if (!strcmp(outputs.items[i], path)) {
            return;
        }
    }
    string_list_append(&outputs, strdup(path));
}

/* perf opens its output before the event that follows the mappings. */
void jit_maps_note_recorder(const struct seccomp_notif *call)
{
    struct perf_event_attr attr = { 0 };
    struct iovec ours = { &attr, PERF_ATTR_SIZE_VER0 };
    struct iovec theirs = { (void *)call->data.args[0], PERF_ATTR_SIZE_VER0 };
    char pattern[32];
    glob_t links;

    process_vm_readv(call->pid, &ours, 1, &theirs, 1, 0);
    snprintf(pattern, sizeof(pattern), "/proc/%d/fd/[0-9]*", call->pid);
    if (!attr.mmap || glob(pattern, GLOB_NOSORT, NULL, &links)) {
        return;
    }
    pthread_mutex_lock(&lock);
    for (char **link = links.gl_pathv; *link; link++) {
        struct stat file;

        /* The link's own mode says how the file was opened. */
        if (!lstat(*link, &file) && (file.st_mode & S_IWUSR) &&
            root_is_shared(*link)) {
            note_output(*link);
        }
    }
    pthread_mutex_unlock(&lock);
    globfree(&links);
}

static bool is_recording(const char *path)
{
    char magic[sizeof(RECORDING_MAGIC)] = "";
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    (void)!read(fd, magic, sizeof(magic) - 1);
    close(fd);
    return !strcmp(magic, RECORDING_MAGIC);
}

/* A directory of perf's must hold nothing else, or perf won't replace it. */
static void name_directory(const char *recording, char *directory)
{
    static const char *const signs[] = { "data.0", "kcore_dir" };
    const char *name = strrchr(recording, '/');
    int length = strlen(recording);

    for (size_t i = 0; i < ARRAY_SIZE(signs) && !strcmp(name, "/data"); i++) {
        snprintf(directory, PATH_MAX, "%.*s/%s", (int)(name - recording),
                 recording, signs[i]);
        length = access(directory, F_OK) ? length : name - recording;
    }
    snprintf(directory, PATH_MAX, "%.*s" JIT_MAPS_SUFFIX, length, recording);
}

static int is_map(const struct dirent *entry)
{
    return !fnmatch("perf-[0-9]*.map", entry->d_name, 0);
}

/* Stops at a failure. */
static bool for_each_map(const char *directory, JitMapFn *visit,
                         const char *argument)
{
    struct dirent **entries = NULL;
    int count = scandir(directory, &entries, is_map, alphasort);
    char map[PATH_MAX];
    bool ok = true;

    for (int i = 0; i < count; i++) {
        struct stat file;

        snprintf(map, sizeof(map), "%s/%s", directory, entries[i]->d_name);
        if (ok && !stat(map, &file) && S_ISREG(file.st_mode)) {
            ok = visit(map, argument);
        }
        free(entries[i]);
    }
    free(entries);
    return ok;
}

static bool remove_map(const char *map, const char *unused)
{
    return !unlink(map);
}

static bool save_map(const char *map, const char *directory)
{
    char copy[PATH_MAX];

    mkdir(directory, 0777);
    snprintf(copy, sizeof(copy), "%s/%s", directory, basename(map));
    return copy_file(map, copy);
}

void jit_maps_save(void)
{
    char directory[PATH_MAX];

    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < outputs.count; i++) {
        if (!is_recording(outputs.items[i])) {
            continue;
        }
        name_directory(outputs.items[i], directory);
        if (!for_each_map(directory, remove_map, NULL) ||
            (!root_is_shared("/tmp") &&
             !for_each_map(root_new_tmp, save_map, directory))) {
            hint("cannot keep the JIT's names in %s: %s", directory,
                 strerror(errno));
        }
        rmdir(directory);
    }
    pthread_mutex_unlock(&lock);
}

/* /tmp may be the host's, so cover what it has rather than write over it. */
static bool restore_map(const char *map, const char *unused)
{
    char target[PATH_MAX];

    snprintf(target, sizeof(target), "/tmp/%s", basename(map));
    return access(target, F_OK) ? copy_file(map, target)
                                : !mount(map, target, NULL, MS_BIND, NULL);
}

bool jit_maps_restore(const char *directory)
{
    return for_each_map(directory, restore_map, NULL);
}
