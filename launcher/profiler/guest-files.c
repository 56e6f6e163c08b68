/*
 * Receive the binaries and JIT maps that the guest sends
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "profiler/guest-files.h"
#include "util/output.h"
#include "util/error.h"

#define MAX_FILES 20000
#define MAX_TOTAL_GIB 16
#define MAX_JIT_MAP_MIB 256
#define MAX_KALLSYMS_MIB 64
/* Symbols have no sizes there, and generated code may lie far beyond one. */
#define MAX_KERNEL_FUNCTION (1 << 17)
#define MAX_UNCLAIMED (1 << 20)

/* The binaries that were reported at one address of a process, oldest first */
typedef struct Reports {
    uint64_t start, pid;
    GQueue binaries;
} Reports;

typedef struct JitMap {
    GString *text;      /* received, but not parsed yet */
    Ranges *names;
} JitMap;

/* The guest sends one binary at a time, in pieces, with its debug files. */
typedef struct Transfer {
    uint64_t number;
    int fds[FILE_ROLES];
} Transfer;

struct GuestFiles {
    const Checkout *checkout;
    Transfer transfer;
    Binary *binaries[MAX_FILES];    /* by the guest's numbers */
    GHashTable *reports;            /* a set of Reports */
    GHashTable *jit_maps;           /* of JitMap, by pid */
    GString *kallsyms;
    GArray *kernel_symbols;         /* of Symbol, by address; NULL until used */
    uint64_t file_bytes, jit_bytes, unclaimed;
    bool is_done, has_gaps;
};

static guint hash_reports(const void *key)
{
    const Reports *reports = key;

    return (reports->start >> 12) * 31 + reports->pid;
}

static gboolean are_same_reports(const void *a, const void *b)
{
    return !memcmp(a, b, offsetof(Reports, binaries));
}

static Reports *find_reports(GuestFiles *files, uint64_t pid, uint64_t start)
{
    Reports key = { start, pid };
    Reports *reports = g_hash_table_lookup(files->reports, &key);

    if (!reports) {
        reports = g_memdup2(&key, sizeof(key));
        g_hash_table_add(files->reports, reports);
    }
    return reports;
}

/* Opens the binary that has been arriving, and prepares for number @next. */
static void switch_transfer(GuestFiles *files, uint64_t next)
{
    Transfer *transfer = &files->transfer;

    if (transfer->number != NO_FILE) {
        files->binaries[transfer->number] = binary_open(files->checkout,
                                                        transfer->fds);
    }
    *transfer = (Transfer) { next, { -1, -1, -1 } };
}

GuestFiles *guest_files_new(const Checkout *checkout)
{
    GuestFiles *files = g_new0(GuestFiles, 1);

    files->checkout = checkout;
    files->reports = g_hash_table_new_full(hash_reports, are_same_reports,
                                           g_free, NULL);
    files->jit_maps = g_hash_table_new(NULL, NULL);
    files->kallsyms = g_string_new(NULL);
    return files;
}

static bool receive_piece(GuestFiles *files, uint64_t number, uint64_t role,
                          const char *data, size_t size, GError **error)
{
    int *fd;

    files->file_bytes += size;
    if (number >= MAX_FILES || files->file_bytes >> 30 >= MAX_TOTAL_GIB) {
        return error_set(error, "the command ran code from over %d files, or "
                         "over %d GiB of them", MAX_FILES, MAX_TOTAL_GIB);
    }
    if (number == NO_FILE || role >= FILE_ROLES || files->binaries[number]) {
        return true;
    }
    if (number != files->transfer.number) {
        switch_transfer(files, number);
    }
    fd = &files->transfer.fds[role];
    *fd = *fd < 0 ? output_open_scratch(error) : *fd;
    if (*fd < 0) {
        return false;
    }
    errno = output_write_all(*fd, data, size);
    return !errno || error_set(error, "cannot store the command's code in %s: "
                               "%s", g_get_tmp_dir(), g_strerror(errno));
}

/*
 * Reports are matched to mappings by their order. Once one is lost, a later
 * one could be mistaken for it, so all later ones are ignored.
 */
static void receive_report(GuestFiles *files, uint64_t pid, uint64_t start,
                           uint32_t number)
{
    switch_transfer(files, NO_FILE);
    files->has_gaps |= ++files->unclaimed > MAX_UNCLAIMED;
    if (!files->has_gaps) {
        g_queue_push_tail(&find_reports(files, pid, start)->binaries,
                          number < MAX_FILES ? files->binaries[number] : NULL);
    }
}

static bool receive_jit_map(GuestFiles *files, uint32_t pid, const char *data,
                            size_t size, GError **error)
{
    JitMap *map = g_hash_table_lookup(files->jit_maps, GUINT_TO_POINTER(pid));

    if (!map) {
        map = g_memdup2(&(JitMap) { g_string_new(NULL), ranges_new() },
                        sizeof(*map));
        g_hash_table_insert(files->jit_maps, GUINT_TO_POINTER(pid), map);
    }
    g_string_append_len(map->text, data, size);
    files->jit_bytes += size + sizeof(*map);
    return files->jit_bytes >> 20 < MAX_JIT_MAP_MIB ||
           error_set(error, "the command's /tmp/perf-PID.map files have over "
                     "%d MiB", MAX_JIT_MAP_MIB);
}

bool guest_files_receive(GuestFiles *files, const JournalRequest *request,
                         size_t size, GError **error)
{
    uint64_t first = request->arguments[3], second = request->arguments[4];
    uint32_t number = NO_FILE;

    switch (request->arguments[2]) {
    case MESSAGE_PIECE:
        return receive_piece(files, first, second, request->data, size, error);
    case MESSAGE_MAPPED:
        memcpy(&number, request->data, MIN(size, sizeof(number)));
        receive_report(files, first, second, GUINT32_FROM_LE(number));
        break;
    case MESSAGE_JIT_MAP:
        return receive_jit_map(files, first, request->data, size, error);
    case MESSAGE_KERNEL_SYMBOLS:
        if (!files->kernel_symbols &&
            files->kallsyms->len >> 20 < MAX_KALLSYMS_MIB) {
            g_string_append_len(files->kallsyms, request->data, size);
        }
        break;
    case MESSAGE_LOST:
        guest_files_give_up(files);
        break;
    case MESSAGE_DONE:
        files->is_done = true;
        break;
    }
    return true;
}

bool guest_files_claim(GuestFiles *files, uint32_t pid, uint64_t start,
                       Binary **binary)
{
    Reports *reports = find_reports(files, pid, start);
    bool is_reported = reports->binaries.length;

    files->unclaimed -= is_reported;
    *binary = g_queue_pop_head(&reports->binaries);
    if (!reports->binaries.length) {
        g_hash_table_remove(files->reports, reports);
    }
    return is_reported || files->has_gaps || files->is_done;
}

void guest_files_give_up(GuestFiles *files)
{
    files->has_gaps = true;
}

bool guest_files_are_done(const GuestFiles *files)
{
    return files->is_done;
}

bool guest_files_have_gaps(const GuestFiles *files)
{
    return files->has_gaps;
}

/*
 * Each line is START SIZE NAME, and overrides earlier lines for its range. An
 * unterminated last line waits for its rest, unless the map @is_complete.
 */
static void parse_jit_map(JitMap *map, bool is_complete)
{
    const char *last = memrchr(map->text->str, '\n', map->text->len);
    size_t whole = is_complete ? map->text->len :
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

const char *guest_files_jit_name(GuestFiles *files, uint32_t pid,
                                 uint64_t address)
{
    JitMap *map = g_hash_table_lookup(files->jit_maps, GUINT_TO_POINTER(pid));

    if (!map) {
        return NULL;
    }
    parse_jit_map(map, files->is_done);
    return ranges_find(map->names, address);
}

static int by_start(const void *a, const void *b)
{
    return ORDER(((const Symbol *)a)->start, ((const Symbol *)b)->start);
}

/* Each line is ADDRESS TYPE NAME, and perhaps a tab and a module's name. */
static GArray *parse_kallsyms(char *text)
{
    GArray *symbols = g_array_new(false, false, sizeof(Symbol));

    for (char *line; (line = strsep(&text, "\n"));) {
        Symbol symbol = { .start = g_ascii_strtoull(line, &line, 16) };

        if (strlen(line) > 3 && strchr("tTwW", line[1])) {
            line += 3;
            symbol.name = strsep(&line, "\t");
            g_array_append_val(symbols, symbol);
        }
    }
    g_array_sort(symbols, by_start);
    return symbols;
}

const Symbol *guest_files_kernel_symbol(GuestFiles *files, uint64_t address)
{
    const Symbol *symbols;
    size_t low = 0, high;

    if (!files->kernel_symbols) {
        files->kernel_symbols = parse_kallsyms(files->kallsyms->str);
    }
    symbols = (Symbol *)files->kernel_symbols->data;
    high = files->kernel_symbols->len;
    while (low < high) {
        size_t middle = (low + high) / 2;

        if (symbols[middle].start <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low && address - symbols[low - 1].start < MAX_KERNEL_FUNCTION
           ? &symbols[low - 1] : NULL;
}
