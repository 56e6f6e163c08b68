/*
 * Find the functions and calls that two benchmarks have in common
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/hashing.h"
#include "results/profile-diff.h"
#include "results/script.h"

/* A file's version, or the hash that Cargo gives it */
#define VERSIONS "-[0-9a-f]{16}\\b|[-_.]?[0-9]+"

/* A function that only one side has */
typedef struct Unpaired {
    Function function;
    const char *caller;     /* identifies it if the run has no shapes */
    uint32_t index;
    bool is_taken;
} Unpaired;

static const char *program_of(const Benchmark *benchmark)
{
    return g_intern_string(benchmark->command->len
                           ? basename(benchmark->command->pdata[0]) : "");
}

static GHashTable *files_of(const Benchmark *benchmark)
{
    GHashTable *files = g_hash_table_new(NULL, NULL);

    FOR_EACH(Function, function, benchmark_first_run(benchmark)->functions) {
        g_hash_table_add(files, (char *)function->file);
    }
    return files;
}

/*
 * Maps names without their versions to the @files that @others lacks. A name
 * that several of them share maps to NULL.
 */
static GHashTable *unmatched_files_by_stem(GHashTable *files,
                                           GHashTable *others)
{
    static GRegex *versions;
    GHashTable *stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                              NULL);
    GHashTableIter each;
    void *file;

    versions = versions ?: g_regex_new(VERSIONS, G_REGEX_RAW, 0, NULL);
    for (g_hash_table_iter_init(&each, files);
         g_hash_table_iter_next(&each, &file, NULL);) {
        if (!g_hash_table_contains(others, file)) {
            char *stem = g_regex_replace_literal(versions, file, -1, 0, "", 0,
                                                 NULL);
            bool is_alone = !g_hash_table_contains(stems, stem);

            g_hash_table_insert(stems, stem, is_alone ? file : NULL);
        }
    }
    return stems;
}

/* Maps each file of the base that has been renamed to its new name. */
static GHashTable *pair_files(const ProfileDiff *d)
{
    g_autoptr(GHashTable) before = files_of(d->sides[BASE]);
    g_autoptr(GHashTable) after = files_of(d->sides[NEW]);
    g_autoptr(GHashTable) gone = unmatched_files_by_stem(before, after);
    g_autoptr(GHashTable) added = unmatched_files_by_stem(after, before);
    const char *old = program_of(d->sides[BASE]);
    const char *new = program_of(d->sides[NEW]);
    GHashTable *renamed = g_hash_table_new(NULL, NULL);
    GHashTableIter each;
    void *stem, *file;

    for (g_hash_table_iter_init(&each, gone);
         g_hash_table_iter_next(&each, &stem, &file);) {
        g_hash_table_insert(renamed, file, g_hash_table_lookup(added, stem));
    }
    /* Take commands such as ./old and ./new for two builds of one program. */
    if (!g_hash_table_contains(after, old) &&
        !g_hash_table_contains(before, new)) {
        g_hash_table_insert(renamed, (char *)old, (char *)new);
    }
    return renamed;
}

/*
 * A coarse profile names few functions of the C library, so it can be compared
 * with a full one only by treating each of those files as one function.
 */
static void lump_c_library(Function *function)
{
    if (g_str_has_prefix(function->file, "libc.so") ||
        g_str_has_prefix(function->file, "libm.so") ||
        g_str_has_prefix(function->file, "ld-linux") ||
        g_str_has_prefix(function->file, "ld64.so")) {
        function->name = g_intern_static_string("[all functions]");
    }
}

static Entry *find_entry(ProfileDiff *d, GHashTable *entries, Function key)
{
    Position place;
    /* The full name has a line and a directory, which an edit may change. */
    const char *in_script = script_function(key.name, &place);
    Entry *entry;

    if (in_script) {
        key.name = in_script;
        key.file = g_intern_string(basename(place.source));
    }
    entry = g_hash_table_lookup(entries, &key);
    if (!entry) {
        entry = g_memdup2(&(Entry) { key, .is_script = in_script },
                          sizeof(*entry));
        entry->own.function = entry;
        g_hash_table_add(entries, entry);
        g_ptr_array_add(d->entries, entry);
    }
    entry->function.is_own |= key.is_own;
    return entry;
}

static guint hash_code(const void *key)
{
    const Unpaired *unpaired = key;

    return unpaired->function.instructions * 31 + unpaired->function.shape;
}

static gboolean are_same_code(const void *first, const void *second)
{
    const Unpaired *a = first, *b = second;

    return a->function.file == b->function.file &&
           a->function.instructions == b->function.instructions &&
           a->function.shape == b->function.shape && a->caller == b->caller;
}

static GArray *list_unpaired(const ProfileDiff *d, int side)
{
    const Measurement *run = run_of(d, side, 0);
    bool have_shapes = profile_has(run, CODE) &&
                       profile_has(run_of(d, !side, 0), CODE);
    g_autofree const char **callers = g_new0(const char *,
                                             run->functions->len + 1);
    GArray *list = g_array_new(false, false, sizeof(Unpaired));

    if (!have_shapes) {
        FOR_EACH_ARC(arc, run) {
            callers[arc->callee] = arc->caller == NO_INDEX ? NULL :
                entry_of(d, side, 0, arc->caller)->function.name;
        }
    }
    for (uint32_t i = 0; i < run->functions->len; i++) {
        const Entry *entry = entry_of(d, side, 0, i);
        Unpaired unpaired = {
            g_array_index(run->functions, Function, i), callers[i], i
        };

        unpaired.function.file = entry->function.file;
        unpaired.function.shape *= have_shapes;
        if (!entry->has_run[!side] &&
            (unpaired.function.shape || unpaired.caller)) {
            g_array_append_val(list, unpaired);
        }
    }
    return list;
}

/* Pairs each vanished function with a new one that ran the very same code. */
static void pair_renamed(ProfileDiff *d)
{
    g_autoptr(GArray) gone = list_unpaired(d, BASE);
    g_autoptr(GArray) added = list_unpaired(d, NEW);
    g_autoptr(GHashTable) by_code = g_hash_table_new(hash_code, are_same_code);
    g_autoptr(GHashTable) renamed = g_hash_table_new(NULL, NULL);

    FOR_EACH(Unpaired, unpaired, added) {
        g_hash_table_add(by_code, unpaired);
    }
    FOR_EACH(Unpaired, unpaired, gone) {
        Unpaired *same = g_hash_table_lookup(by_code, unpaired);
        Entry *old = entry_of(d, BASE, 0, unpaired->index), *new;

        if (same && !same->is_taken && old->has_run[BASE]) {
            same->is_taken = true;
            new = entry_of(d, NEW, 0, same->index);
            new->has_run[BASE] = true;
            new->own.costs[BASE] += old->own.costs[BASE];
            d->moved += mean_of(d, BASE, old->own.costs[BASE]);
            old->own.costs[BASE] = 0;
            old->has_run[BASE] = false;
            g_hash_table_insert(renamed, old, new);
        }
    }
    for (size_t r = 0; g_hash_table_size(renamed) && r < d->indices[BASE]->len;
         r++) {
        Entry **index = d->indices[BASE]->pdata[r];

        for (size_t i = 0; i < run_of(d, BASE, r)->functions->len; i++) {
            index[i] = g_hash_table_lookup(renamed, index[i]) ?: index[i];
        }
    }
}

bool pairing_add_functions(ProfileDiff *d, const char *event)
{
    g_autoptr(GHashTable) entries = pointer_pair_table_new(NULL);
    g_autoptr(GHashTable) renamed = pair_files(d);
    bool one_is_coarse = run_of(d, BASE, 0)->is_coarse !=
                         run_of(d, NEW, 0)->is_coarse;

    FOR_EACH_RUN(d, side, r) {
        const GArray *functions = run_of(d, side, r)->functions;
        g_autofree uint64_t *costs = profile_self_costs(run_of(d, side, r),
                                                        event);
        Entry **index = g_new(Entry *, functions->len);

        g_ptr_array_add(d->indices[side], index);
        if (!costs) {
            return false;
        }
        for (size_t i = 0; i < functions->len; i++) {
            Function key = g_array_index(functions, Function, i);

            key.file = g_hash_table_lookup(renamed, key.file) ?: key.file;
            if (one_is_coarse) {
                lump_c_library(&key);
            }
            index[i] = find_entry(d, entries, key);
            index[i]->own.costs[side] += costs[i];
            index[i]->has_run[side] = true;
        }
    }
    pair_renamed(d);
    return true;
}

Calls *pairing_find_calls(ProfileDiff *d, Entry *caller, Entry *callee,
                          bool adds)
{
    Calls key = { caller, callee }, *calls;

    d->call_set = d->call_set ?: pointer_pair_table_new(NULL);
    calls = g_hash_table_lookup(d->call_set, &key);
    if (!calls && adds) {
        calls = g_memdup2(&key, sizeof(key));
        g_hash_table_add(d->call_set, calls);
        g_ptr_array_add(d->calls, calls);
    }
    return calls;
}

void pairing_add_calls(ProfileDiff *d)
{
    FOR_EACH_RUN(d, side, r) {
        FOR_EACH_ARC(arc, run_of(d, side, r)) {
            Entry *callee = entry_of(d, side, r, arc->callee);
            Entry *caller = arc->caller == NO_INDEX ? NULL :
                            entry_of(d, side, r, arc->caller);
            uint64_t cost = arc->costs.of[d->event];
            Calls *calls;

            /* Leave out direct recursion, as the chains of calls do. */
            callee->calls[side] += caller != callee ? arc->count : 0;
            if (!caller) {
                continue;
            }
            if (cost > callee->main_callers_cost[side]) {
                callee->main_callers_cost[side] = cost;
                callee->main_caller[side] = caller;
            }
            calls = pairing_find_calls(d, caller, callee, true);
            calls->counts[side] += arc->count;
            calls->costs[side] += cost;
            calls->were_made[side] = true;
        }
    }
}
