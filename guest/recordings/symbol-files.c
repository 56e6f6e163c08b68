/*
 * Keep beside each recording what perf needs to name its code later
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * A JIT's /tmp/perf-PID.map is lost when the guest ends. So is perf's build-id
 * cache, whose copies of programs matter once those have been rebuilt. Process
 * ids recur in every run, so each recording gets directories of its own for
 * these files.
 */

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "guest/machine/machine.h"
#include "guest/recordings/recordings.h"

/*
 * In this attribute of a share, hw/virtiofs/xattr.c lists the recordings that
 * the guest has written there.
 */
#define RECORDINGS "trusted.perf-recordings"

#define JIT_MAPS_SUFFIX ".jit"
#define PROGRAMS_SUFFIX ".code"
#define MAPS "perf-[0-9]*.map"
#define BUILD_IDS "[0-9a-f][0-9a-f][0-9a-f]*"
#define CACHE ".debug/.build-id"

typedef bool FileVisitor(const char *path, const char *argument);

/*
 * With --threads or --kcore, a recording is a directory with a file "data".
 * perf won't replace such a directory if it holds anything else, so ours goes
 * beside the directory, and not beside that file.
 */
static void name_directory_beside(const char *recording, const char *suffix,
                                  char *directory)
{
    static const char *const signs[] = { "data.0", "kcore_dir" };
    const char *name = strrchr(recording, '/');
    int length = strlen(recording);

    for (size_t i = 0; i < ARRAY_SIZE(signs) && !strcmp(name, "/data"); i++) {
        snprintf(directory, PATH_MAX, "%.*s/%s", (int)(name - recording),
                 recording, signs[i]);
        if (!access(directory, F_OK)) {
            length = name - recording;
        }
    }
    snprintf(directory, PATH_MAX, "%.*s%s", length, recording, suffix);
}

/*
 * Visit each regular file that matches. Stops and returns false if one fails.
 */
static bool for_each_file(const char *directory, const char *pattern,
                          FileVisitor *visit, const char *argument)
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
    /* Skip the system's own files, which the next guest will have too. */
    return strstr(target, "../../usr/") == target ||
           strstr(target, "../../lib/") == target ||
           save_as(elf, directory, basename(target));
}

/* A shared /tmp keeps its JIT maps on the host anyway. */
static bool replace_maps(const char *directory)
{
    char tmp[PATH_MAX];

    snprintf(tmp, sizeof(tmp), "%s/tmp", root_upper_layer);
    return for_each_file(directory, MAPS, remove_file, NULL) &&
           (root_is_shared("/tmp") ||
            for_each_file(tmp, MAPS, save_map, directory));
}

static bool replace_programs(const char *directory)
{
    return for_each_file(directory, BUILD_IDS, remove_file, NULL) &&
           for_each_file(root_upper_layer, "root/" CACHE "/*/*/elf",
                         save_program, directory) &&
           for_each_file(root_upper_layer, "tmp/" CACHE "/*/*/elf",
                         save_program, directory);
}

static void save_beside(const char *recording)
{
    char maps[PATH_MAX], programs[PATH_MAX];

    name_directory_beside(recording, JIT_MAPS_SUFFIX, maps);
    name_directory_beside(recording, PROGRAMS_SUFFIX, programs);
    if (!replace_maps(maps) || !replace_programs(programs)) {
        hint("cannot keep the names of the code beside %s: %s", recording,
             strerror(errno));
    }
    rmdir(maps);
    rmdir(programs);
}

static void save_in_share(const char *share)
{
    static char names[XATTR_SIZE_MAX];
    /* Ask for the size first: the kernel zeroes as much as it is offered. */
    ssize_t size = getxattr(share, RECORDINGS, NULL, 0);
    char recording[PATH_MAX];

    if (size > 0) {
        size = getxattr(share, RECORDINGS, names, size);
    }
    for (ssize_t at = 0; at < size; at += strlen(names + at) + 1) {
        snprintf(recording, sizeof(recording), "%s/%s", share, names + at);
        if (!access(recording, F_OK)) {
            save_beside(recording);
        }
    }
}

void symbol_files_save(void)
{
    for (size_t i = 0; i < root_writable_shares.count; i++) {
        save_in_share(root_writable_shares.items[i]);
    }
}

/*
 * /tmp may be the host's, so mount over an existing map, and don't replace it.
 */
static bool restore_map(const char *map, const char *unused)
{
    char target[PATH_MAX];

    snprintf(target, sizeof(target), "/tmp/%s", basename(map));
    if (access(target, F_OK)) {
        return copy_file(map, target);
    }
    return !mount(map, target, NULL, MS_BIND, NULL);
}

static bool restore_program(const char *program, const char *unused)
{
    const char *id = basename(program);
    char link[PATH_MAX];

    snprintf(link, sizeof(link), "/root/" CACHE "/%.2s", id);
    make_directories(link);
    snprintf(link, sizeof(link), "/root/" CACHE "/%.2s/%s", id, id + 2);
    return !symlink(program, link) || errno == EEXIST;
}

bool symbol_files_restore(const char *recording)
{
    char maps[PATH_MAX], programs[PATH_MAX];

    snprintf(maps, sizeof(maps), "%s" JIT_MAPS_SUFFIX, recording);
    snprintf(programs, sizeof(programs), "%s" PROGRAMS_SUFFIX, recording);
    return for_each_file(maps, MAPS, restore_map, NULL) &&
           for_each_file(programs, BUILD_IDS, restore_program, NULL);
}
