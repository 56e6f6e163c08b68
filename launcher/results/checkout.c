/*
 * Find the user's checkout, and tell the user's code from installed code
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <sys/stat.h>

#include "protocol/frame.h"
#include "results/checkout.h"
#include "results/profile.h"
#include "util/paths.h"
#include "util/place.h"

#define MAX_SOURCE_BYTES (4 << 20)
#define MAX_SOURCES 10000

#define INSTALLED \
    "/(site-packages|dist-packages|node_modules|pkg/mod)/|" \
    "/\\.(cargo|rustup|pyenv|nvm)/|^/(nix|snap|opt/hostedtoolcache)/|"
#define FOREIGN_SOURCES INSTALLED \
    "^/usr/(include|lib|share|src/rustc|local/go/)|/include/c\\+\\+/|" \
    "^/rust(c|/deps)/|/library/(core|alloc|std)/src/|/lib/python[0-9.]+/|" \
    "^node:|^<"
#define FOREIGN_FILES INSTALLED \
    "^[^./]|^/(usr/(?!local/|src/)|lib|s?bin/|opt/)|" \
    "^/.*/((lib)?(python|node)[^/]*|lib-dynload/.*)$"

Checkout checkout_find(void)
{
    Checkout checkout = {
        .here = realpath(".", NULL) ?: g_strdup("/"),
        .visible = g_ptr_array_new()
    };
    g_autofree char *folder = g_strdup(checkout.here);

    for (char *slash; (slash = strrchr(folder, '/')); *slash = '\0') {
        g_autofree char *git = g_build_filename(folder, ".git", NULL);

        checkout.is_git = g_file_test(git, G_FILE_TEST_EXISTS);
        if (checkout.is_git) {
            break;
        }
    }
    checkout.top = g_strdup(checkout.is_git ? folder : checkout.here);
    return checkout;
}

/*
 * Returns git's output, or NULL. A guest may have changed the repository's
 * configuration, so forbid git to fetch anything.
 */
static char *run_git(const Checkout *checkout, const char *command,
                     const char *option, const char *object)
{
    const char *words[] = { "git", command, option, object, NULL };
    g_auto(GStrv) variables = g_environ_setenv(g_get_environ(),
                                               "GIT_ALLOW_PROTOCOL", "", true);
    g_autofree char *output = NULL;
    int status = -1;

    if (checkout->is_git) {
        g_spawn_sync(checkout->top, (char **)words, variables,
                     G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL,
                     NULL, &output, NULL, &status, NULL);
    }
    return status ? NULL : g_steal_pointer(&output);
}

const char *checkout_commit(const Checkout *checkout)
{
    g_autofree char *commit = run_git(checkout, "rev-parse", "--verify",
                                      "HEAD");

    return commit ? result_text(g_strchomp(commit)) : NULL;
}

const char *checkout_name(const Checkout *checkout, const char *path)
{
    g_autofree char *whole = NULL, *real = NULL, *name = NULL;

    if (*path != '/' || g_str_equal(checkout->top, "/")) {
        return result_text(path);
    }
    whole = g_canonicalize_filename(
        path_is_within(path, FIXED_SHARE_PATH) ?
        path + MIN(strlen(path), sizeof(FIXED_SHARE_PATH)) : path,
        checkout->here);
    /* A compiler records the directory without resolving its symlinks. */
    if (!path_is_within(whole, checkout->top)) {
        real = realpath(whole, NULL);
    }
    if (!path_is_within(real ?: whole, checkout->top)) {
        return result_text(path);
    }
    name = g_strconcat(".", (real ?: whole) + strlen(checkout->top), NULL);
    return result_text(name);
}

static bool matches(GRegex **compiled, const char *pattern, const char *name)
{
    *compiled = *compiled ?: g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return g_regex_match(*compiled, name, 0, NULL);
}

bool checkout_owns_source(const char *name)
{
    static GRegex *foreign;

    return !matches(&foreign, FOREIGN_SOURCES, name);
}

bool checkout_owns_file(const char *name)
{
    static GRegex *foreign;

    return !matches(&foreign, FOREIGN_FILES, name);
}

bool checkout_guest_can_read(const Checkout *checkout, const char *path)
{
    g_autofree char *real = realpath(path, NULL);

    for (size_t i = 0; real && i < checkout->visible->len; i++) {
        if (path_is_within(real, checkout->visible->pdata[i])) {
            return g_file_test(real, G_FILE_TEST_IS_REGULAR) &&
                   place_check(path, NULL);
        }
    }
    return false;
}

static char *read_text(const char *path)
{
    struct stat status;
    char *text = NULL;

    if (!stat(path, &status) && S_ISREG(status.st_mode) &&
        status.st_size <= MAX_SOURCE_BYTES) {
        g_file_get_contents(path, &text, NULL, NULL);
    }
    return text;
}

static char *blob_id(const char *text)
{
    g_autoptr(GString) blob = g_string_new(NULL);

    g_string_printf(blob, "blob %zu%c%s", strlen(text), 0, text);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, blob->str, blob->len);
}

static void record_blob_id(const Checkout *checkout, GArray *sources,
                           const char *name)
{
    g_autofree char *path = g_build_filename(checkout->top, name, NULL);
    g_autofree char *text =
        checkout_guest_can_read(checkout, path) ? read_text(path) : NULL;
    g_autofree char *id = text ? blob_id(text) : NULL;

    if (id && sources->len < MAX_SOURCES) {
        settings_add(sources, name, id);
    }
}

void checkout_identify_sources(const Checkout *checkout, Result *result)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GArray *sources = g_array_new(false, false, sizeof(Setting));

    for (size_t i = 0; i < result->len; i++) {
        Benchmark *benchmark = result->pdata[i];
        const GPtrArray *names = benchmark_first_run(benchmark)->profile->names;

        benchmark->sources = sources;
        for (size_t j = 0; j < names->len; j++) {
            if (g_str_has_prefix(names->pdata[j], "./") &&
                g_hash_table_add(seen, names->pdata[j])) {
                record_blob_id(checkout, sources, names->pdata[j]);
            }
        }
    }
}

GStrv checkout_read_source(const Checkout *checkout, const Benchmark *benchmark,
                           const char *name)
{
    const char *id = settings_find(benchmark->sources, name);
    g_autofree char *path = g_build_filename(checkout->top, name, NULL);
    g_autofree char *text = NULL, *found = NULL;

    if (!id || !g_regex_match_simple("^[0-9a-f]{40}$", id, 0, 0)) {
        return NULL;
    }
    text = read_text(path);
    found = text ? blob_id(text) : NULL;
    if (g_strcmp0(found, id)) {
        g_free(text);
        text = run_git(checkout, "cat-file", "blob", id);
    }
    return text ? g_strsplit(text, "\n", 0) : NULL;
}
