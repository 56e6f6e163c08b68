/*
 * --root, --share and --user: what the guest sees of the host, and as whom
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <pwd.h>
#include <unistd.h>

#include "cli/die.h"
#include "cli/shares.h"
#include "protocol/frame.h"
#include "util/paths.h"
#include "util/place.h"
#include "vm/guard.h"

/*
 * Whether a share at @path would hide what the guest needs, or can't be
 * mounted.
 */
static bool is_reserved(const VmConfig *config, const char *path)
{
    static const char *const always[] = { "", "dev", "proc", "sys", NULL };
    static const char *const in_our_root[] = {
        "bin", "etc", "init", "lib", "lib32", "lib64", "sbin", "usr", NULL
    };
    g_autofree char *top = g_strndup(path + 1, strcspn(path + 1, "/"));

    return g_strv_contains(always, top) ||
           (!vm_has_own_root(config) && g_strv_contains(in_our_root, top));
}

static char *resolve_path(const char *option, const char *path)
{
    GError *error = NULL;
    char *resolved;

    if (!place_check(path, &error)) {
        die("%s: %s", option, error->message);
    }
    resolved = realpath(path, NULL);
    if (!resolved || access(resolved, R_OK)) {
        die("%s: cannot read %s: %s", option, path, g_strerror(errno));
    }
    return resolved;
}

void shares_set_root(VmConfig *config, const char *root)
{
    char *path = resolve_path("--root", g_str_equal(root, "host") ? "/" : root);

    if (*config->packages) {
        die("--package adds to the default root, so it can't go with --root");
    }
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        config->root_directory = path;
    } else if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        config->root_image = path;
    } else {
        die("--root takes host, a directory or an image, not %s", root);
    }
}

static bool parse_id(const char *text, uint32_t *id)
{
    guint64 number = 0;
    bool valid = g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX - 1,
                                            &number, NULL);

    *id = number;
    return valid;
}

void shares_set_user(VmConfig *config, const char *user)
{
    g_auto(GStrv) ids = g_strsplit(user, ":", 2);
    const struct passwd *entry = getpwnam(user);

    if (entry) {
        config->uid = entry->pw_uid;
        config->gid = entry->pw_gid;
    } else if (!ids[0] || !parse_id(ids[0], &config->uid) ||
               !parse_id(ids[1] ?: ids[0], &config->gid)) {
        die("--user takes UID[:GID] or a user of this host, not '%s'", user);
    }
}

/*
 * Returns the absolute path by which the user knows @path, if a symbolic link
 * makes that differ from @resolved. Otherwise returns NULL.
 */
static char *alias_of(const char *path, const char *resolved)
{
    /* This starts from $PWD, and so keeps the links that the shell followed. */
    g_autofree char *alias = g_canonicalize_filename(path, NULL);
    g_autofree char *target = realpath(alias, NULL);

    return !g_strcmp0(target, resolved) && !g_str_equal(alias, resolved)
           ? g_steal_pointer(&alias) : NULL;
}

/* Takes ownership of @alias, and copies the other strings. */
static void add_share(VmConfig *config, const char *host, const char *guest,
                      char *alias, bool read_only)
{
    for (int i = 0; i < config->share_count; i++) {
        if (g_str_equal(config->shares[i].guest, guest)) {
            die("--share: %s is at %s already", config->shares[i].host, guest);
        }
    }
    if (config->share_count == MAX_SHARES) {
        die("--share: too many; share a directory that holds them");
    }
    config->shares[config->share_count++] = (Share) {
        g_strdup(host), g_strdup(guest), alias,
        read_only || guard_is_in_cache(host)
    };
}

void shares_add_current_directory(VmConfig *config)
{
    g_autofree char *here = getcwd(NULL, 0);

    if (!here) {
        die("cannot share the current directory: %s", g_strerror(errno));
    }
    add_share(config, here,
              is_reserved(config, here) ? FIXED_SHARE_PATH : here,
              alias_of(".", here), false);
}

static bool cut_suffix(char *text, const char *suffix)
{
    bool found = g_str_has_suffix(text, suffix);

    if (found) {
        text[strlen(text) - strlen(suffix)] = '\0';
    }
    return found;
}

/* Parses HOST[:GUEST][:ro] from the right, since HOST may contain colons. */
void shares_add_specified(VmConfig *config, const char *specification)
{
    g_autofree char *text = g_strdup(specification);
    g_autofree char *host = NULL, *guest = NULL;
    bool read_only = !cut_suffix(text, ":rw") && cut_suffix(text, ":ro");
    char *colon = g_strrstr(text, ":/");

    if (colon && !g_file_test(text, G_FILE_TEST_IS_DIR)) {
        guest = g_canonicalize_filename(colon + 1 + (colon[2] == '/'), "/");
        *colon = '\0';
    } else if (strchr(text, ':') && !g_file_test(text, G_FILE_TEST_EXISTS)) {
        die("--share takes HOST[:GUEST][:ro], where GUEST starts with a slash, "
            "not '%s'", specification);
    }
    host = resolve_path("--share", text);
    if (!g_file_test(host, G_FILE_TEST_IS_DIR)) {
        die("--share: %s is not a directory", text);
    }
    if (is_reserved(config, guest ?: host)) {
        die("--share: the guest needs %s for itself; choose another place, as "
            "in %s:/mnt/data", guest ?: host, text);
    }
    if (g_str_equal(host, config->shares[0].host) &&
        g_str_equal(guest ?: host, config->shares[0].guest)) {
        config->shares[0].read_only = read_only || guard_is_in_cache(host);
    } else {
        add_share(config, host, guest ?: host,
                  guest ? NULL : alias_of(text, host), read_only);
    }
}

/*
 * Whether a path with ".." can lead from @here to @share, as it does on the
 * host.
 */
static bool is_neighbour(const Share *share, const char *here)
{
    size_t top_length = strcspn(here + 1, "/") + 1;
    g_autofree char *top = g_strndup(here, here[top_length] ? top_length : 1);

    return g_str_equal(share->host, share->guest) &&
           !path_is_within(share->guest, here) &&
           path_is_within(share->guest, top);
}

static bool shows_surroundings(const VmConfig *config)
{
    for (int i = 1; i < config->share_count; i++) {
        if (is_neighbour(&config->shares[i], config->shares[0].host)) {
            return true;
        }
    }
    return !g_strcmp0(config->root_directory, "/");
}

/* A bare name is looked up on the host only under --root host. */
static bool may_use_users_path(const SessionConfig *config)
{
    const char *name = config->command[0];

    return !g_strcmp0(config->vm.root_directory, "/") && !config->is_shell &&
           !strchr(name, '/') && !g_environ_getenv(config->variables, "PATH");
}

/*
 * Returns NULL if the guest should search its own PATH. It always does so for
 * perf, since its own perf is the one that suits its kernel.
 */
static char *find_on_users_path(const SessionConfig *config)
{
    const char *name = config->command[0];
    g_autofree char *found = g_find_program_in_path(name);
    g_autofree char *folder = g_path_get_dirname(found ?: "");
    g_auto(GStrv) usual = g_strsplit(GUEST_PATH, ":", 0);

    if (!may_use_users_path(config) || g_str_equal(name, "perf") ||
        g_strv_contains((const char **)usual, folder)) {
        return NULL;
    }
    return g_steal_pointer(&found);
}

void shares_follow_command(SessionConfig *config)
{
    config->program = find_on_users_path(config);
    config->stays_in_place = shows_surroundings(&config->vm);
}
