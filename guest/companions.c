/*
 * Keep beside each recording what perf needs to name its code later
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * A JIT's /tmp/perf-PID.map goes with the guest, and so does perf's cache of
 * programs, which may be rebuilt. Process ids recur in every run, so each
 * recording gets directories of its own for these files.
 */

#include <errno.h>
#include <glob.h>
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

#define JIT_MAPS_SUFFIX ".jit"
#define PROGRAMS_SUFFIX ".code"
#define MAPS "perf-[0-9]*.map"
#define BUILD_IDS "[0-9a-f][0-9a-f][0-9a-f]*"
#define CACHE ".debug/.build-id"

typedef bool FileFn(const char *path, const char *argument);

/* A directory of perf's must hold nothing else, or perf won't replace it. */
static void name_directory(const char *recording, const char *suffix,
                           char *directory)
{
    static const char *const signs[] = { "data.0", "kcore_dir" };
    const char *name = strrchr(recording, '/');
    int length = strlen(recording);

    for (size_t i = 0; i < ARRAY_SIZE(signs) && !strcmp(name, "/data"); i++) {
        snprintf(directory, PATH_MAX, "%.*s/%s", (int)(name - recording),
                 recording, signs[i]);
        length = access(directory, F_OK) ? length : name - recording;
    }
    snprintf(directory, PATH_MAX, "%.*s%s", length, recording, suffix);
}

/* Stops at a failure. */
static bool for_each(const char *directory, const char *pattern, FileFn *visit,
                     const char *argument)
{
    char whole[2 * PATH_MAX], *end = whole;
    glob_t found = { 0 };
    bool ok = true;

    for (const char *c = directory; *c; c++) {
        end += sprintf(end, strchr("*?[\\", *c) ? "\\%c" : "%c", *c);
    }
    snprintf(end, whole + sizeof(whole) - end, "/%s", pattern);
    glob(whole, 0, NULL, &found);
    for (size_t i = 0; ok && i < found.gl_pathc; i++) {
        struct stat file;

        if (!stat(found.gl_pathv[i], &file) && S_ISREG(file.st_mode)) {
            ok = visit(found.gl_pathv[i], argument);
        }
    }
    globfree(&found);
    return ok;
}

static bool remove_file(const char *path, const char *unused)
{
    return !unlink(path);
}

static bool save_as(const char *path, const char *directory, const char *name)
{
    char copy[2 * PATH_MAX];

    mkdir(directory, 0777);
    snprintf(copy, sizeof(copy), "%s/%s", directory, name);
    return copy_file(path, copy);
}

static bool save_map(const char *map, const char *directory)
{
    return save_as(map, directory, basename(map));
}

/* The cache has a link to ../../PROGRAM/ID, which holds the file "elf". */
static bool save_program(const char *elf, const char *directory)
{
    char link[PATH_MAX], target[PATH_MAX] = "";

    snprintf(link, sizeof(link), "%.*s", (int)(basename(elf) - 1 - elf), elf);
    (void)!readlink(link, target, sizeof(target) - 1);
    /* The system's own files will be there again. */
    return strstr(target, "../../usr/") == target ||
           strstr(target, "../../lib/") == target ||
           save_as(elf, directory, basename(target));
}

static void save_beside(const char *recording)
{
    char maps[PATH_MAX], programs[PATH_MAX], tmp[PATH_MAX], home[PATH_MAX];

    name_directory(recording, JIT_MAPS_SUFFIX, maps);
    name_directory(recording, PROGRAMS_SUFFIX, programs);
    snprintf(tmp, sizeof(tmp), "%s/tmp", root_written);
    snprintf(home, sizeof(home), "%s/root", root_written);
    if (!for_each(maps, MAPS, remove_file, NULL) ||
        !for_each(programs, BUILD_IDS, remove_file, NULL) ||
        (!root_is_shared("/tmp") && !for_each(tmp, MAPS, save_map, maps)) ||
        !for_each(home, CACHE "/*/*/elf", save_program, programs) ||
        !for_each(tmp, CACHE "/*/*/elf", save_program, programs)) {
        hint("cannot keep the names of the code beside %s: %s", recording,
             strerror(errno));
    }
    rmdir(maps);
    rmdir(programs);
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

void companions_save(void)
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

static bool restore_program(const char *program, const char *unused)
{
    const char *id = basename(program);
    char link[PATH_MAX];

    mkdir("/root/.debug", 0777);
    mkdir("/root/" CACHE, 0777);
    snprintf(link, sizeof(link), "/root/" CACHE "/%.2s", id);
    mkdir(link, 0777);
    snprintf(link, sizeof(link), "/root/" CACHE "/%.2s/%s", id, id + 2);
    return !symlink(program, link) || errno == EEXIST;
}

bool companions_restore(const char *recording)
{
    char maps[PATH_MAX], programs[PATH_MAX];

    snprintf(maps, sizeof(maps), "%s" JIT_MAPS_SUFFIX, recording);
    snprintf(programs, sizeof(programs), "%s" PROGRAMS_SUFFIX, recording);
    return for_each(maps, MAPS, restore_map, NULL) &&
           for_each(programs, BUILD_IDS, restore_program, NULL);
}
