/*
 * Compute the names under which a machine's snapshot and translations are
 * cached
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <sys/stat.h>

#include "util/cache.h"
#include "vm/cache-keys.h"

/*
 * A snapshot is taken before any share is mounted, so it doesn't depend on a
 * share's path, nor on the properties that follow the path.
 */
static size_t length_seen_by_guest(const char *word)
{
    const char *path = strstr(word, ",path=");

    return path && g_str_has_prefix(word, "virtio-fs-pci,") ? path - word
                                                            : strlen(word);
}

static void hash_words(GChecksum *sum, const char *const *words)
{
    for (; *words; words++) {
        g_checksum_update(sum, (const guchar *)*words,
                          length_seen_by_guest(*words));
        g_checksum_update(sum, (const guchar *)"", 1);
    }
}

static void hash_file(GChecksum *sum, const char *path, const Parts *parts)
{
    g_autofree char *parent = g_path_get_dirname(parts->snapshots);
    g_autofree char *cache = g_strconcat(parent, "/", NULL);
    struct stat status;

    if (path && !stat(path, &status)) {
        int64_t stamp[] = {
            status.st_ino, status.st_size,
            status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
        };

        g_checksum_update(sum, (const guchar *)stamp, sizeof(stamp));
        /*
         * The ctime reveals a file that was rewritten with its old mtime. Files
         * in the cache are never rewritten, and their ctime changes whenever
         * they are hard-linked, so it is left out for them.
         */
        if (!g_str_has_prefix(path, cache)) {
            g_checksum_update(sum, (const guchar *)&status.st_ctim,
                              sizeof(status.st_ctim));
        }
    }
}

/*
 * Each key starts with a release archive's build id. File stamps can't tell two
 * archives apart: their files have fixed times, and their "qemu" is only a
 * wrapper for the real program.
 */
static GChecksum *start_key(const Parts *parts)
{
    GChecksum *sum = g_checksum_new(G_CHECKSUM_SHA256);

    g_checksum_update(sum, (const guchar *)(parts->build ?: ""), -1);
    return sum;
}

static char *path_in(const char *directory, const VmConfig *config,
                     GChecksum *sum)
{
    return g_strdup_printf("%s/%s-%.32s", directory, config->arch->name,
                           g_checksum_get_string(sum));
}

/*
 * The key covers every input of the saved state, so no snapshot is ever stale.
 */
char *key_of_snapshot(const VmConfig *config, const Parts *parts,
                      char **command)
{
    const char *files[] = {
        parts->qemu, parts->model, parts->kernel, parts->initramfs,
        parts->root, parts->modules, config->root_image,
    };
    const guchar has_journal = !!config->journal;
    g_autoptr(GChecksum) sum = start_key(parts);

    g_checksum_update(sum, &has_journal, 1);
    hash_words(sum, (const char **)command);
    hash_words(sum, (const char **)config->arch->modules);
    hash_words(sum, (const char **)config->modules);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        hash_file(sum, files[i], parts);
    }
    return path_in(parts->snapshots, config, sum);
}

/*
 * Translated code doesn't depend on devices or disks, so the key leaves them
 * out, and many machines share one file.
 */
char *key_of_translations(const VmConfig *config, const Parts *parts,
                          char **command)
{
    static const char *const options[] = {
        "-machine", "-cpu", "-smp", "-plugin", NULL
    };
    const guchar traits[] = {
        config->is_repeatable, !!config->journal, config->journals_calls,
        config->journals_kernel, vm_has_own_root(config),
    };
    g_autoptr(GChecksum) sum = start_key(parts);

    hash_file(sum, parts->qemu, parts);
    hash_file(sum, parts->kernel, parts);
    for (char **word = command; *word; word++) {
        const char *option[] = { word[0], word[1], NULL };

        if (g_strv_contains(options, *word)) {
            hash_words(sum, option);
        }
    }
    g_checksum_update(sum, traits, sizeof(traits));
    return path_in(parts->translations, config, sum);
}

/* An edited program keeps its file, in which its libraries are still good. */
char *key_of_program(const VmConfig *config, const char *machines,
                     const char *program)
{
    g_autofree char *directory = cache_path("program-translations");
    g_autofree char *name = g_path_get_basename(program);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    const char *words[] = { machines, name, NULL };

    hash_words(sum, words);
    return path_in(directory, config, sum);
}
