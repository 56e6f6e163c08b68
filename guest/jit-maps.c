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
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "guest/init.h"

/* As hw/virtiofs/xattr.c has it */
#define RECORDINGS "trusted.perf-recordings"

typedef bool JitMapFn(const char *map, const char *argument);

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

static void save_beside(const char *recording)
{
    char directory[PATH_MAX];

    name_directory(recording, directory);
    if (!for_each_map(directory, remove_map, NULL) ||
        (!root_is_shared("/tmp") &&
         !for_each_map(root_new_tmp, save_map, directory))) {
        hint("cannot keep the JIT's names in %s: %s", directory,
             strerror(errno));
    }
    rmdir(directory);
}

static void save_in_share(const char *share)
{
    static char names[XATTR_SIZE_MAX];
    /* The kernel clears as much room as it is offered. */
    ssize_t size = getxattr(share, RECORDINGS, NULL, 0);
    char recording[PATH_MAX];

    size = size > 0 ? getxattr(share, RECORDINGS, names, size) : 0;
    for (ssize_t at = 0; at < size; at += strlen(names + at) + 1) {
        snprintf(recording, sizeof(recording), "%s/%s", share, names + at);
        if (!access(recording, F_OK)) {
            save_beside(recording);
        }
    }
}

void jit_maps_save(void)
{
    for (size_t i = 0; i < root_writable_shares.count; i++) {
        save_in_share(root_writable_shares.items[i]);
    }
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
