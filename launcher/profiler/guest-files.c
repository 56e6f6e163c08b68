/*
 * The files that the guest sends, and which mapping has which
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "profiler/guest-files.h"
#include "results/output.h"
#include "util/error.h"

#define MAX_FILES 20000
#define MAX_TOTAL_GIB 16
#define MAX_JIT_MAP_MIB 256
#define MAX_UNCLAIMED (1 << 20)

typedef struct Answers {
    uint64_t start, pid;
    GQueue binaries;
} Answers;

typedef struct JitMap {
    GString *text;      /* that is yet to be read */
    Ranges *names;
} JitMap;

/* They come one by one. */
static struct {
    uint64_t number;
    int fds[FILE_ROLES];
} arriving = { NO_FILE, { -1, -1, -1 } };

static const Checkout *checkout;
static Binary *binaries[MAX_FILES];
static GHashTable *answers, *jit_maps;
static uint64_t file_bytes, jit_bytes, unclaimed;
static bool is_done, has_gaps;

void guest_files_init(const Checkout *users)
{
    checkout = users;
}

static guint hash_answers(const void *key)
{
    const Answers *a = key;

    return (a->start >> 12) * 31 + a->pid;
}

static gboolean are_same_answers(const void *a, const void *b)
{
    return !memcmp(a, b, offsetof(Answers, binaries));
}

static Answers *find_answers(uint64_t pid, uint64_t start)
{
    Answers key = { start, pid }, *found;

    answers = answers ?: g_hash_table_new_full(hash_answers, are_same_answers,
                                               g_free, NULL);
    found = g_hash_table_lookup(answers, &key);
    if (!found) {
        found = g_memdup2(&key, sizeof(key));
        g_hash_table_add(answers, found);
    }
    return found;
}

static void end_file(uint64_t next)
{
    if (arriving.number != NO_FILE) {
        binaries[arriving.number] = binary_open(checkout, arriving.fds);
    }
    arriving = (typeof(arriving)) { next, { -1, -1, -1 } };
}

static bool take_piece(uint64_t number, uint64_t role, const char *data,
                       size_t size, GError **error)
{
    int *fd;

    file_bytes += size;
    if (number >= MAX_FILES || file_bytes >> 30 >= MAX_TOTAL_GIB) {
        return error_set(error, "the command ran code from over %d files, or "
                         "over %d GiB of them", MAX_FILES, MAX_TOTAL_GIB);
    }
    if (number == NO_FILE || role >= FILE_ROLES || binaries[number]) {
        return true;
    }
    if (number != arriving.number) {
        end_file(number);
    }
    fd = &arriving.fds[role];
    *fd = *fd < 0 ? output_open_scratch(error) : *fd;
    if (*fd < 0) {
        return false;
    }
    errno = output_write_all(*fd, data, size);
    return !errno || error_set(error, "cannot store the command's code in %s: "
                               "%s", g_get_tmp_dir(), g_strerror(errno));
}

static void take_answer(uint64_t pid, uint64_t start, uint32_t number)
{
    end_file(NO_FILE);
    has_gaps |= ++unclaimed > MAX_UNCLAIMED;
    if (!has_gaps) {
        g_queue_push_tail(&find_answers(pid, start)->binaries,
                          number < MAX_FILES ? binaries[number] : NULL);
    }
}

static bool take_jit_map(uint32_t pid, const char *data, size_t size,
                         GError **error)
{
    JitMap *map;

    jit_maps = jit_maps ?: g_hash_table_new(NULL, NULL);
    map = g_hash_table_lookup(jit_maps, GUINT_TO_POINTER(pid));
    if (!map) {
        map = g_memdup2(&(JitMap) { g_string_new(NULL), ranges_new() },
                        sizeof(*map));
        g_hash_table_insert(jit_maps, GUINT_TO_POINTER(pid), map);
    }
    g_string_append_len(map->text, data, size);
    jit_bytes += size + sizeof(*map);
    return jit_bytes >> 20 < MAX_JIT_MAP_MIB ||
           error_set(error, "the command's /tmp/perf-PID.map files have over "
                     "%d MiB", MAX_JIT_MAP_MIB);
}

bool guest_files_take(const JournalRequest *request, size_t size,
                      GError **error)
{
    uint64_t first = request->arguments[3], second = request->arguments[4];
    uint32_t number = NO_FILE;

    switch (request->arguments[2]) {
    case FINDING_PIECE:
        return take_piece(first, second, request->data, size, error);
    case FINDING_MAPPED:
        memcpy(&number, request->data, MIN(size, sizeof(number)));
        take_answer(first, second, GUINT32_FROM_LE(number));
        break;
    case FINDING_JIT_MAP:
        return take_jit_map(first, request->data, size, error);
    case FINDING_LOST:
        guest_files_give_up();
        break;
    case FINDING_DONE:
        is_done = true;
        break;
    }
    return true;
}

bool guest_files_claim(uint32_t pid, uint64_t start, Binary **binary)
{
    Answers *found = find_answers(pid, start);
    bool is_answered = found->binaries.length;

    unclaimed -= is_answered;
    *binary = g_queue_pop_head(&found->binaries);
    if (!found->binaries.length) {
        g_hash_table_remove(answers, found);
    }
    return is_answered || has_gaps || is_done;
}

/* A later answer might be taken for one that was lost, so none is heard. */
void guest_files_give_up(void)
{
    has_gaps = true;
}

bool guest_files_are_done(void)
{
    return is_done;
}

bool guest_files_have_gaps(void)
{
    return has_gaps;
}

/* Each line is START SIZE NAME. A later one replaces an earlier. */
static void read_jit_map(JitMap *map)
{
    const char *last = memrchr(map->text->str, '\n', map->text->len);
    size_t whole = is_done ? map->text->len :
                   last ? last + 1 - map->text->str : 0;
    char *text = whole ? g_strndup(map->text->str, whole) : NULL;

    g_string_erase(map->text, 0, whole);
    for (char *line; (line = strsep(&text, "\n"));) {
        uint64_t start = g_ascii_strtoull(line, &line, 16);
        uint64_t size = g_ascii_strtoull(line, &line, 16);

        if (*g_strstrip(line)) {
            ranges_set(map->names, start, start + size, line);
        }
    }
}

const char *guest_files_name_jit_code(uint32_t pid, uint64_t address)
{
    JitMap *map = jit_maps ? g_hash_table_lookup(jit_maps,
                                                 GUINT_TO_POINTER(pid)) : NULL;

    if (!map) {
        return NULL;
    }
    read_jit_map(map);
    return ranges_find(map->names, address);
}
