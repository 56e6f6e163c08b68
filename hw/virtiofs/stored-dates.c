/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Detect when a repeatable machine stores a file's mtime in another file
 *
 * Every run sees the same dates. Suppose that a run writes a source file, reads
 * it, and stores its mtime in a cache, as Python does in a .pyc. The next run
 * may write a different source with the very same mtime, and the cache would
 * take it for the old one. So tell the launcher, which starts later runs at a
 * later date.
 */

#include "qemu/osdep.h"
#include "accel/repeatable.h"
#include "qapi/qapi-events-virtio-fs.h"
#include "virtio-fs.h"

/* Search only the start of a file: bulk data would often match by chance. */
#define MAX_OFFSET MiB
#define DIGITS 10

void fs_note_source(VirtIOFS *fs, int fd)
{
    int64_t second;

    if (!pmu_repeatable) {
        return;
    }
    second = fs_view_date(fd) / NANOSECONDS_PER_SECOND;
    if (second) {
        fs->first_source_second = MIN(fs->first_source_second ?: second,
                                      second);
        fs->last_source_second = MAX(fs->last_source_second, second);
    }
}

static bool is_source_second(const VirtIOFS *fs, int64_t number)
{
    return number >= fs->first_source_second &&
           number <= fs->last_source_second;
}

/* The decimal number of DIGITS digits at @bytes, or 0 if there is none */
static int64_t decimal_at(const uint8_t *bytes, size_t size)
{
    int64_t number = 0;

    for (int i = 0; i < DIGITS; i++) {
        if (i == size || !g_ascii_isdigit(bytes[i])) {
            return 0;
        }
        number = 10 * number + bytes[i] - '0';
    }
    return number;
}

static bool has_source_second(const VirtIOFS *fs, const FSWritten *written)
{
    for (size_t at = 0; at + 4 <= written->start_size; at++) {
        const uint8_t *bytes = written->start + at;

        if (is_source_second(fs, (uint32_t)ldl_le_p(bytes)) ||
            is_source_second(fs, (uint32_t)ldl_be_p(bytes)) ||
            is_source_second(fs, decimal_at(bytes, written->start_size - at))) {
            return true;
        }
    }
    return false;
}

void fs_note_stored_date(VirtIOFS *fs, const FSWritten *written)
{
    g_autofree char *path = NULL, *directory = NULL, *escaped = NULL;

    if (!fs->first_source_second || written->offset > MAX_OFFSET ||
        !has_source_second(fs, written)) {
        return;
    }
    /* Report the directory, since a cache file is often renamed afterwards. */
    path = fs_host_path(written->fd);
    directory = g_path_get_dirname(path);
    escaped = g_uri_escape_string(directory, "/", false);
    qapi_event_send_virtio_fs_date_stored(escaped, fs->last_source_second);
}
