/*
 * Start a repeatable run later than the file times that earlier runs stored
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * A cache such as __pycache__ assumes that a file is unchanged if it still has
 * the time that the cache stored. Repeatable runs all start at the same date,
 * so a new file could be mistaken for an old one. QEMU therefore reports each
 * directory in which a guest stored such a time, and we keep a note of it in
 * perfvm's cache. A run that shares such a directory starts after the noted
 * date.
 */

#include <inttypes.h>
#include <unistd.h>

#include "session/stored-dates.h"
#include "util/cache.h"
#include "util/output.h"
#include "util/paths.h"

/* A guest must not fill the cache with notes. */
#define MAX_NOTES_OF_A_RUN 1000

/* Some caches round a time to an even second. */
#define MARGIN_SECONDS 3

/*
 * Returns the note's date and sets @directory, or returns 0 if it is invalid.
 */
static int64_t read_note(const char *path, char **directory)
{
    g_autofree char *text = NULL;
    int64_t date;
    char *rest;

    if (!g_file_get_contents(path, &text, NULL, NULL)) {
        return 0;
    }
    date = g_ascii_strtoll(text, &rest, 10);
    *directory = g_uri_unescape_string(g_strstrip(rest), NULL);
    return *directory ? date : 0;
}

void dates_note(const char *directory, int64_t date)
{
    static unsigned written;
    g_autofree char *notes = cache_path("dates");
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256,
                                                          directory, -1);
    g_autofree char *path = g_build_filename(notes, name, NULL);
    g_autofree char *text = g_strdup_printf("%" PRId64 " %s\n", date,
                                            directory);
    g_autofree char *known = NULL;

    if (read_note(path, &known) < date && written++ < MAX_NOTES_OF_A_RUN) {
        g_mkdir_with_parents(notes, 0755);
        output_write(path, text, NULL);
    }
}

static bool is_shared(const VmConfig *config, const char *directory)
{
    for (int i = 0; i < config->share_count; i++) {
        if (path_is_within(directory, config->shares[i].host)) {
            return true;
        }
    }
    return false;
}

int64_t dates_find_start(const VmConfig *config, char **directory)
{
    g_autofree char *notes = cache_path("dates");
    g_autoptr(GDir) entries = g_dir_open(notes, 0, NULL);
    int64_t latest = 0;
    const char *name;

    while (entries && (name = g_dir_read_name(entries))) {
        g_autofree char *path = g_build_filename(notes, name, NULL);
        g_autofree char *place = NULL;
        int64_t date = read_note(path, &place);

        if (date && !g_file_test(place, G_FILE_TEST_IS_DIR)) {
            unlink(path);
        } else if (date > latest && is_shared(config, place)) {
            latest = date;
            g_free(*directory);
            *directory = g_steal_pointer(&place);
        }
    }
    return latest ? latest + MARGIN_SECONDS : 0;
}
