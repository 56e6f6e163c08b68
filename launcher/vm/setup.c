/*
 * Run set-up (provision/make-parts), unless its cached answer is still valid
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "util/cache.h"
#include "util/error.h"
#include "util/output.h"
#include "util/paths.h"
#include "vm/parts.h"

static void end_with_parent(void *unused)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

/*
 * The option and its value form one word, since the value may start with a
 * dash.
 */
static void add_setting(GStrvBuilder *builder, const char *option,
                        const char *value)
{
    g_autofree char *word = g_strconcat(option, value, NULL);

    if (value) {
        g_strv_builder_add(builder, word);
    }
}

static GStrv command_for(const VmConfig *config, bool with_qemu)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *program = data_path("provision/make-parts");

    g_strv_builder_add_many(builder, program, "--for-reuse",
                            "--arch", config->arch->name, NULL);
    for (char **package = config->packages; *package; package++) {
        g_strv_builder_add_many(builder, "--package", *package, NULL);
    }
    add_setting(builder, "--kernel=", config->kernel);
    add_setting(builder, "--perf=", config->perf);
    /* QEMU comes last, so that a wrong package name fails before its build. */
    g_strv_builder_add_many(builder, "guest", "firmware",
                            with_qemu ? "qemu" : NULL, NULL);
    return g_strv_builder_end(builder);
}

/*
 * Returns where the answer to @command is cached. An answer holds absolute
 * paths into the cache, so the key includes the cache's path: a copy of the
 * cache must not reuse it.
 */
static char *answer_path_for(char **command)
{
    g_autofree char *directory = cache_path("parts");
    g_autofree char *words = g_strjoinv("\n", command);
    g_autofree char *key = g_strconcat(words, "\n", directory, NULL);
    g_autofree char *name =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);

    return g_build_filename(directory, name, NULL);
}

/* g_key_file_get_string() won't do, since a path needn't be UTF-8. */
static char *value_of(GKeyFile *answer, const char *group, const char *key)
{
    g_autofree char *value = g_key_file_get_value(answer, group, key, NULL);

    return value ? g_strcompress(value) : NULL;
}

/* @stamp is "INODE:SIZE:MTIME PATH", as provision/parts.py writes it. */
static bool is_unchanged(const char *stamp)
{
    const char *path = strchr(stamp, ' ');
    g_autofree char *now = NULL;
    struct stat status;

    if (!path || stat(path + 1, &status)) {
        return false;
    }
    now = g_strdup_printf(
        "%ju:%jd:%jd%s", (uintmax_t)status.st_ino, (intmax_t)status.st_size,
        (intmax_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec,
        path);
    return g_str_equal(now, stamp);
}

/*
 * Updates a cache entry's time, since entries that seem unused get pruned. A
 * failure is ignored, so that a read-only cache still works.
 */
static bool mark_as_used(const char *path)
{
    utimensat(AT_FDCWD, path, NULL, 0);
    return true;
}

static bool holds_for_all(GKeyFile *answer, const char *group,
                          bool (*test)(const char *value))
{
    g_auto(GStrv) keys = g_key_file_get_keys(answer, group, NULL, NULL);

    for (char **key = keys; keys && *key; key++) {
        g_autofree char *value = value_of(answer, group, *key);

        if (!test(value)) {
            return false;
        }
    }
    return keys;
}

/* A failure is ignored: the next run then merely runs set-up again. */
static void store_answer(const char *record, const char *text)
{
    g_autofree char *directory = g_path_get_dirname(record);

    g_mkdir_with_parents(directory, 0755);
    output_write(record, text, NULL);
    cache_prune_beside(record);
}

static GKeyFile *ask_set_up(const VmConfig *config, bool with_qemu,
                            GError **error)
{
    g_auto(GStrv) command = command_for(config, with_qemu);
    g_autofree char *record = answer_path_for(command), *output = NULL;
    g_autoptr(GKeyFile) answer = g_key_file_new();
    int status;

    if (g_key_file_load_from_file(answer, record, 0, NULL) &&
        g_key_file_has_group(answer, "end") &&
        holds_for_all(answer, "entries", mark_as_used) &&
        holds_for_all(answer, "files", is_unchanged)) {
        mark_as_used(record);
        return g_steal_pointer(&answer);
    }
    if (!g_spawn_sync(NULL, command, NULL, G_SPAWN_STDIN_FROM_DEV_NULL,
                      end_with_parent, NULL, &output, NULL, &status, error)) {
        return NULL;
    }
    if (status) {
        error_set(error, "set-up failed");
        return NULL;
    }
    if (!g_key_file_load_from_data(answer, output, -1, 0, error)) {
        g_prefix_error(error, "cannot read the result of set-up: ");
        return NULL;
    }
    store_answer(record, output);
    return g_steal_pointer(&answer);
}

static bool get_path(GKeyFile *paths, const char *part, char **path,
                     GError **error)
{
    *path = value_of(paths, "parts", part);
    return *path || error_set(error, "set-up made no %s", part);
}

bool setup_provide(Parts *parts, const VmConfig *config, GError **error)
{
    g_autoptr(GKeyFile) paths = ask_set_up(config, !parts->qemu, error);

    if (!paths ||
        (!parts->qemu && !get_path(paths, "qemu", &parts->qemu, error)) ||
        !get_path(paths, "firmware", &parts->firmware, error) ||
        !get_path(paths, "kernel", &parts->kernel, error) ||
        !get_path(paths, "initramfs", &parts->initramfs, error) ||
        !get_path(paths, "root", &parts->root, error) ||
        !get_path(paths, "snapshots", &parts->snapshots, error) ||
        !get_path(paths, "translations", &parts->translations, error)) {
        return false;
    }
    parts->symbols = value_of(paths, "parts", "symbols");
    parts->modules = value_of(paths, "parts", "modules");
    parts->unlocked = value_of(paths, "parts", "unlocked");
    return true;
}
