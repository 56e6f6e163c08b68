/*
 * What a perf.data says of the machine that recorded it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * The format is in Linux's tools/perf/Documentation/perf.data-file-format.txt.
 * A file has a table of "features" after its samples. What perf writes to a
 * pipe has a shorter header, and no such table.
 */

#include <errno.h>
#include <stdint.h>
#include <stdio.h>

#include "results/recording.h"
#include "util/error.h"

#define MAGIC "PERFILE2"
#define MAX_STRING 128

enum { FEATURE_RELEASE = 4, FEATURE_MACHINE = 6 };

typedef struct Section {
    uint64_t offset, size;
} Section;

typedef struct Header {
    char magic[8];
    uint64_t size, attribute_size;
    Section attributes, data, event_types;
    uint64_t features[4];
} Header;

static bool seek_past(FILE *file, uint64_t start, uint64_t length)
{
    off_t offset;

    return !__builtin_add_overflow(start, length, &offset) &&
           !fseeko(file, offset, SEEK_SET);
}

static bool read_feature(FILE *file, const Header *header, int feature,
                         char **string)
{
    uint64_t features = GUINT64_FROM_LE(header->features[0]);
    uint64_t size = GUINT64_FROM_LE(header->data.size);
    int earlier = __builtin_popcountll(features & ((1 << feature) - 1));
    char text[MAX_STRING];
    Section section;

    /* A perf that was killed wrote neither the size nor the table. */
    if (GUINT64_FROM_LE(header->size) < sizeof(*header) || !size ||
        !(features >> feature & 1)) {
        return true;
    }
    /* A string follows its length, which its NUL makes needless. */
    if (!seek_past(file, GUINT64_FROM_LE(header->data.offset), size) ||
        fseeko(file, earlier * sizeof(section), SEEK_CUR) ||
        !fread(&section, sizeof(section), 1, file) ||
        !seek_past(file, GUINT64_FROM_LE(section.offset), sizeof(uint32_t))) {
        return false;
    }
    *string = g_strndup(text, fread(text, 1, sizeof(text), file));
    return !ferror(file) && g_utf8_validate(*string, -1, NULL);
}

Recording *recording_read(const char *path, GError **error)
{
    g_autoptr(Recording) recording = g_new0(Recording, 1);
    g_autofree char *name = g_file_test(path, G_FILE_TEST_IS_DIR)
        ? g_build_filename(path, "data", NULL) : g_strdup(path);
    FILE *file = fopen(name, "re");
    Header header = { 0 };
    bool is_whole = file && fread(&header, sizeof(header), 1, file);
    bool is_perfs = !memcmp(header.magic, MAGIC, sizeof(header.magic));
    bool ok = is_whole && is_perfs &&
        read_feature(file, &header, FEATURE_RELEASE, &recording->release) &&
        read_feature(file, &header, FEATURE_MACHINE, &recording->machine);

    if (!file || ferror(file)) {
        error_set(error, "cannot read %s: %s", path, g_strerror(errno));
    } else if (!is_perfs) {
        error_set(error, "%s is not a file of 'perf record'", path);
    } else if (!ok) {
        error_set(error, "%s is damaged or incomplete", path);
    }
    g_clear_pointer(&file, fclose);
    return ok ? g_steal_pointer(&recording) : NULL;
}

void recording_free(Recording *recording)
{
    g_free(recording->machine);
    g_free(recording->release);
    g_free(recording);
}
