/*
 * Find the cache, and prune the files that the launcher keeps in it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/cache.h"
#include "util/paths.h"

/* Keep few files, as each snapshot takes some hundred megabytes. */
#define KEEP_NEWEST 8
/* Keep more of the recent ones, or a suite of many machines evicts its own. */
#define KEEP_RECENT 48
#define RECENT_SECONDS 3600

static const char *nonempty_env(const char *name)
{
    const char *value = g_getenv(name);

    return value && *value ? value : NULL;
}

static const char *home_directory(void)
{
    const struct passwd *user;

    if (nonempty_env("HOME")) {
        return nonempty_env("HOME");
    }
    user = getpwuid(geteuid());
    return user ? user->pw_dir : "/";
}

/*
 * This must agree with provision/cache-directory. g_get_user_cache_dir() would
 * print a warning for a user who has no name, as is common in containers.
 */
char *cache_usual_directory(void)
{
    const char *base = nonempty_env("XDG_CACHE_HOME");

    return base ? g_build_filename(base, "perfvm", NULL)
                : g_build_filename(home_directory(), ".cache/perfvm", NULL);
}

/* The cache holds code that QEMU runs, so nobody else may write there. */
static bool make_private_directory(const char *path)
{
    struct stat status;

    mkdir(path, 0700);
    return !lstat(path, &status) && S_ISDIR(status.st_mode) &&
           status.st_uid == geteuid() && !(status.st_mode & 077);
}

static char *choose_directory(void)
{
    g_autofree char *usual = NULL, *temporary = NULL;

    if (nonempty_env("PERFVM_CACHE_DIR")) {
        return g_strdup(nonempty_env("PERFVM_CACHE_DIR"));
    }
    usual = cache_usual_directory();
    if (!release_directory() ||
        (!g_mkdir_with_parents(usual, 0755) && !access(usual, W_OK))) {
        return g_steal_pointer(&usual);
    }
    /* An archive needs no set-up, so a user with no home can start afresh. */
    temporary = g_strdup_printf("%s/perfvm-cache-%u", g_get_tmp_dir(),
                                geteuid());
    return g_strdup(make_private_directory(temporary) ? temporary : usual);
}

char *cache_path(const char *name)
{
    g_autofree char *cache = choose_directory(), *here = g_get_current_dir();

    return g_build_filename(*cache == '/' ? "" : here, cache, name, NULL);
}

static time_t last_use(const char *path)
{
    struct stat status;

    return stat(path, &status) ? 0 : MAX(status.st_atime, status.st_mtime);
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
