/*
 * The cache, which set-up fills
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/cache.h"
#include "util/paths.h"

/* A snapshot takes some hundred megabytes. */
#define KEEP_NEWEST 8
/* So that a suite which goes through many machines doesn't evict its own. */
#define KEEP_RECENT 48
#define RECENT_SECONDS 3600

static const char *setting(const char *name)
{
    const char *value = g_getenv(name);

    return value && *value ? value : NULL;
}

/* As provision/cache-directory has it. GLib warns of a user with no name. */
char *cache_usual_directory(void)
{
    const char *base = setting("XDG_CACHE_HOME"), *home = setting("HOME");
    const struct passwd *user = base || home ? NULL : getpwuid(geteuid());

    return base ? g_build_filename(base, "perfvm", NULL) :
           g_build_filename(home ?: user ? user->pw_dir : "/", ".cache/perfvm",
                            NULL);
}

/* The cache holds code that QEMU runs, so nobody else may write there. */
static char *temporary_directory(void)
{
    g_autofree char *path = g_strdup_printf("%s/perfvm-cache-%u",
                                            g_get_tmp_dir(), geteuid());
    struct stat status;

    mkdir(path, 0700);
    return !lstat(path, &status) && S_ISDIR(status.st_mode) &&
           status.st_uid == geteuid() && !(status.st_mode & 077)
           ? g_steal_pointer(&path) : NULL;
}

static char *find_directory(void)
{
    g_autofree char *usual = NULL;

    if (setting("PERFVM_CACHE_DIR")) {
        return g_strdup(setting("PERFVM_CACHE_DIR"));
    }
    usual = cache_usual_directory();
    /* An archive needs nothing that is in it, and its user may have no home. */
    if (release_directory() &&
        (g_mkdir_with_parents(usual, 0755) || access(usual, W_OK))) {
        return temporary_directory() ?: g_steal_pointer(&usual);
    }
    return g_steal_pointer(&usual);
}

char *cache_path(const char *name)
{
    g_autofree char *cache = find_directory(), *here = g_get_current_dir();

    return g_build_filename(*cache == '/' ? "" : here, cache, name, NULL);
}

static time_t last_use(const char *path)
{
    struct stat status;

    return stat(path, &status) ? 0 : status.st_mtime;
}

static int newest_first(const void *a, const void *b)
{
    return CLAMP(last_use(*(char **)b) - last_use(*(char **)a), -1, 1);
}

void cache_prune_beside(const char *path)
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
