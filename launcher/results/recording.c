/*
 * Read from a perf.data which machine made it, and what its samples hold
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * The format is in Linux's tools/perf/Documentation/perf.data-file-format.txt.
 * A file has a table of "features" after its samples. What perf writes to a
 * pipe has a shorter header, and then a record for each event and feature.
 */

#include <errno.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>

#include "results/recording.h"
#include "util/error.h"
#include "util/place.h"

#define MAGIC "PERFILE2"
#define MAX_STRING 128
#define PIPE_HEADER_SIZE 16
#define MAX_LEADING_RECORDS 64

enum { FEATURE_RELEASE = 4, FEATURE_MACHINE = 6, FEATURE_TRACE = 18 };
enum { RECORD_ATTRIBUTES = 64, RECORD_TRACE_KIND = 70, RECORD_FEATURE = 80 };
enum { TRACE_KIND_SPE = 4 };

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

/* Skips the string's length field, since the string also ends in a NUL. */
static bool read_string(FILE *file, uint64_t start, char **string)
{
    char text[MAX_STRING];

    if (!seek_past(file, start, sizeof(uint32_t))) {
        return false;
    }
    g_free(*string);
    *string = g_strndup(text, fread(text, 1, sizeof(text), file));
    return !ferror(file) && g_utf8_validate(*string, -1, NULL);
}

static bool read_attributes(FILE *file, uint64_t start, Recording *recording)
{
    uint64_t type;

    if (!seek_past(file, start,
                   offsetof(struct perf_event_attr, sample_type)) ||
        !fread(&type, sizeof(type), 1, file)) {
        return false;
    }
    recording->has_stacks |= !!(GUINT64_FROM_LE(type) & PERF_SAMPLE_STACK_USER);
    return true;
}

static bool read_feature(FILE *file, const Header *header, int feature,
                         char **string)
{
    uint64_t features = GUINT64_FROM_LE(header->features[0]);
    uint64_t size = GUINT64_FROM_LE(header->data.size);
    int earlier = __builtin_popcountll(features & ((1 << feature) - 1));
    Section section;

    /* A perf that was killed wrote neither the size nor the table. */
    if (!size || !(features >> feature & 1)) {
        return true;
    }
    return seek_past(file, GUINT64_FROM_LE(header->data.offset), size) &&
           !fseeko(file, earlier * sizeof(section), SEEK_CUR) &&
           fread(&section, sizeof(section), 1, file) &&
           read_string(file, GUINT64_FROM_LE(section.offset), string);
}

/* One of the first records says which hardware has filled perf's buffer. */
static void find_trace_kind(FILE *file, uint64_t start, Recording *recording)
{
    struct {
        struct perf_event_header header;
        uint32_t kind;
    } record;

    for (int i = 0; i < MAX_LEADING_RECORDS && seek_past(file, start, 0) &&
                    fread(&record, sizeof(record), 1, file); i++) {
        if (GUINT32_FROM_LE(record.header.type) == RECORD_TRACE_KIND) {
            recording->has_spe = GUINT32_FROM_LE(record.kind) == TRACE_KIND_SPE;
            recording->has_trace = !recording->has_spe;
            return;
        }
        start += GUINT16_FROM_LE(record.header.size);
    }
}

static bool read_file(FILE *file, const Header *header, Recording *recording)
{
    uint64_t start = GUINT64_FROM_LE(header->attributes.offset);
    uint64_t size = GUINT64_FROM_LE(header->attributes.size);
    uint64_t step = MAX(GUINT64_FROM_LE(header->attribute_size), 1);

    for (uint64_t i = 0; i < size / step; i++) {
        if (!read_attributes(file, start + i * step, recording)) {
            return false;
        }
    }
    recording->has_trace =
        GUINT64_FROM_LE(header->features[0]) >> FEATURE_TRACE & 1;
    if (recording->has_trace) {
        find_trace_kind(file, GUINT64_FROM_LE(header->data.offset), recording);
    }
    return read_feature(file, header, FEATURE_RELEASE, &recording->release) &&
           read_feature(file, header, FEATURE_MACHINE, &recording->machine);
}

static bool read_piped_feature(FILE *file, uint64_t start, Recording *recording)
{
    uint64_t feature;

    if (!fread(&feature, sizeof(feature), 1, file)) {
        return false;
    }
    switch (GUINT64_FROM_LE(feature)) {
    case FEATURE_RELEASE:
        return read_string(file, start + sizeof(feature), &recording->release);
    case FEATURE_MACHINE:
        return read_string(file, start + sizeof(feature), &recording->machine);
    default:
        return true;
    }
}

/* In a piped recording, the attributes and features precede the samples. */
static bool read_piped(FILE *file, Recording *recording)
{
    struct perf_event_header record;
    uint64_t start = PIPE_HEADER_SIZE;
    bool ok = true;

    while (ok && seek_past(file, start, 0) &&
           fread(&record, sizeof(record), 1, file)) {
        uint64_t payload = start + sizeof(record);

        switch (GUINT32_FROM_LE(record.type)) {
        case RECORD_ATTRIBUTES:
            ok = read_attributes(file, payload, recording);
            break;
        case RECORD_FEATURE:
            ok = read_piped_feature(file, payload, recording);
            break;
        default:
            find_trace_kind(file, start, recording);
            return true;
        }
        start += GUINT16_FROM_LE(record.size);
        ok &= start >= payload;
    }
    return ok;
}

/* @name is the file that has the header of the recording at @path. */
static Recording *read_recording(const char *path, const char *name,
                                 GError **error)
{
    g_autoptr(Recording) recording = g_new0(Recording, 1);
    FILE *file = fopen(name, "re");
    Header header = { 0 };
    bool is_whole = file && fread(&header, sizeof(header), 1, file);
    bool is_perfs = !memcmp(header.magic, MAGIC, sizeof(header.magic));
    bool ok = is_whole && is_perfs &&
              (GUINT64_FROM_LE(header.size) == PIPE_HEADER_SIZE ?
               read_piped(file, recording) :
               read_file(file, &header, recording));

    if (!file || ferror(file)) {
        error_set(error, "cannot read %s: %s", path, g_strerror(errno));
    } else if (!is_perfs) {
        error_set(error, "%s is not a file of 'perf record'", path);
    } else if (!ok) {
        error_set(error, "%s is damaged or incomplete", path);
    }
    g_clear_pointer(&file, fclose);
    recording->path = g_strdup(path);
    return ok ? g_steal_pointer(&recording) : NULL;
}

Recording *recording_read(const char *path, GError **error)
{
    g_autofree char *name = g_file_test(path, G_FILE_TEST_IS_DIR)
        ? g_build_filename(path, "data", NULL) : g_strdup(path);

    return place_check(name, error) ? read_recording(path, name, error) : NULL;
}

void recording_free(Recording *recording)
{
    g_free(recording->path);
    g_free(recording->machine);
    g_free(recording->release);
    g_free(recording);
}
