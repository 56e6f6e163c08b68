/*
 * The cache, which set-up fills
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <sys/stat.h>
#include <unistd.h>

#include "util/paths.h"
#include "vm/cache.h"

/* A snapshot takes some hundred megabytes. */
#define KEEP_NEWEST 8
/* So that a suite which goes through many machines doesn't evict its own. */
#define KEEP_RECENT 48
#define RECENT_SECONDS 3600

char *cache_path(const char *name, GError **error)
{
    g_autofree char *script = data_path("provision/cache-directory");
    g_autofree char *cache = NULL, *here = g_get_current_dir();
    char *command[] = { script, NULL };
    int status;

    if (!g_spawn_sync(NULL, command, NULL, 0, NULL, NULL, &cache, NULL, &status,
                      error) || !g_spawn_check_wait_status(status, error)) {
        return NULL;
    }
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
