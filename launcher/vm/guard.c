/*
 * List the host files that a guest must not change, even in a writable share
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <fcntl.h>
#include <unistd.h>

#include "util/cache.h"
#include "util/paths.h"
#include "util/place.h"
#include "vm/guard.h"

/*
 * Returns the cache in use and the default cache. Both need protection, since a
 * later run executes code from one or the other.
 */
static GStrv list_caches(void)
{
    GStrv caches = g_new0(char *, 3);

    caches[0] = cache_path(NULL);
    caches[1] = cache_usual_directory();
    g_mkdir_with_parents(caches[0], 0755);
    return caches;
}

bool guard_is_in_cache(const char *path)
{
    g_auto(GStrv) caches = list_caches();

    for (char **cache = caches; *cache; cache++) {
        g_autofree char *resolved = realpath(*cache, NULL);

        if (resolved && path_is_within(path, resolved)) {
            return true;
        }
    }
    return false;
}

static void add_path(GString *list, const char *path)
{
    g_autofree char *escaped = NULL;

    if (path && !access(path, F_OK)) {
        escaped = g_uri_escape_string(path, "/", false);
        g_string_append_printf(list, "%s%s", list->len ? ":" : "", escaped);
    }
}

char *guard_list_protected(const VmConfig *config)
{
    g_auto(GStrv) caches = list_caches();
    GString *list = g_string_new(NULL);

    add_path(list, caches[0]);
    if (!g_str_equal(caches[0], caches[1])) {
        add_path(list, caches[1]);
    }
    for (int i = 0; i < config->share_count; i++) {
        if (config->shares[i].read_only) {
            add_path(list, config->shares[i].host);
        }
    }
    return g_string_free(list, false);
}

/*
 * QEMU opens each of these by name again for the next seed or benchmark, so the
 * guest must not be able to make the name lead elsewhere.
 */
char *guard_list_pinned(const VmConfig *config)
{
    GString *list = g_string_new(NULL);

    for (int i = 0; i < config->share_count; i++) {
        add_path(list, config->shares[i].host);
    }
    add_path(list, config->root_directory);
    add_path(list, config->root_image);
    add_path(list, vm_has_bundled_kernel(config) ? NULL : config->kernel);
    return g_string_free(list, false);
}

char *guard_open_link_log(void)
{
    g_autofree char *path = place_log_path();
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);

    if (fd < 0) {
        return NULL;
    }
    close(fd);
    return g_steal_pointer(&path);
}
