/*
 * Keep the current directory's host path from affecting a repeatable run
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * If the guest mounted the share at its host path, the work of creating that
 * path would differ between directories, and so would the rest of the run. So
 * the share is mounted at a fixed path. The host path becomes a symbolic link
 * to it, in a tree that we build here and that the guest overlays on its root.
 * Only a program that uses the host path is affected by it.
 */

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/frame.h"
#include "util/cache.h"
#include "util/error.h"
#include "util/paths.h"
#include "vm/links.h"

static bool are_nested(const char *a, const char *b)
{
    return a && b && (path_is_within(a, b) || path_is_within(b, a));
}

static bool can_move(const VmConfig *config)
{
    const Share *own = &config->shares[0];

    for (int i = 1; i < config->share_count; i++) {
        const char *other = config->shares[i].guest;

        if (are_nested(other, own->guest) || are_nested(other, own->alias) ||
            are_nested(other, FIXED_SHARE_PATH)) {
            return false;
        }
    }
    return g_str_equal(own->guest, FIXED_SHARE_PATH) ||
           !are_nested(own->guest, FIXED_SHARE_PATH);
}

static bool add_link(const char *tree, const char *name)
{
    g_autofree char *path = g_strconcat(tree, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);

    if (are_nested(name, FIXED_SHARE_PATH)) {
        return true;
    }
    return !g_mkdir_with_parents(parent, 0755) &&
           (!symlink(FIXED_SHARE_PATH, path) || errno == EEXIST);
}

static bool make_tree(const char *tree, const char *name, const char *alias)
{
    static const char *const usual[] = { "/mnt", "/root", "/tmp" };
    mode_t mask = umask(022);
    bool made = !g_mkdir_with_parents(tree, 0755) && add_link(tree, name) &&
                (!alias || add_link(tree, alias));

    /*
     * Init and most programs look up these directories. Every tree has them, so
     * that the lookups cost the same whether or not the host path lies in one.
     */
    for (size_t i = 0; made && i < G_N_ELEMENTS(usual); i++) {
        g_autofree char *path = g_strconcat(tree, usual[i], NULL);

        mkdir(path, 0755);
    }
    umask(mask);
    return made;
}

bool links_replace_share(VmConfig *config, GError **error)
{
    Share *own = &config->shares[0];
    /* The user's own root already has the link, which ours must not hide. */
    const char *alias = vm_has_own_root(config) ||
                        are_nested(own->alias, own->guest) ? NULL : own->alias;
    g_autofree char *names = g_strjoin("//", own->guest, alias, NULL);
    g_autofree char *hash =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, names, -1);
    g_autofree char *entry = g_strdup_printf("links/%.32s", hash);
    g_autofree char *tree = NULL;

    if (!can_move(config)) {
        return true;
    }
    tree = cache_path(entry);
    if (!make_tree(tree, own->guest, alias)) {
        return error_set(error, "cannot write %s: %s; PERFVM_CACHE_DIR moves "
                         "the cache", tree, g_strerror(errno));
    }
    config->links = g_steal_pointer(&tree);
    *own = (Share) { own->host, FIXED_SHARE_PATH, NULL, own->read_only };
    return true;
}
