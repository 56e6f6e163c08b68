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
typedef struct Loner {
    Function function;
    const char *caller;     /* stands in for a shape that isn't known */
    uint32_t index;
    bool is_taken;
} Loner;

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

/* By name without the version: the one file that @others lack, or NULL */
static GHashTable *stems_of(GHashTable *files, GHashTable *others)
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

/* The new name of each file of the base's that has one */
static GHashTable *pair_files(const Inquiry *q)
{
    g_autoptr(GHashTable) before = files_of(q->sides[BASE]);
    g_autoptr(GHashTable) after = files_of(q->sides[NEW]);
    g_autoptr(GHashTable) gone = stems_of(before, after);
    g_autoptr(GHashTable) come = stems_of(after, before);
    const char *old = program_of(q->sides[BASE]);
    const char *new = program_of(q->sides[NEW]);
    GHashTable *renamed = g_hash_table_new(NULL, NULL);
    GHashTableIter each;
    void *stem, *file;

    for (g_hash_table_iter_init(&each, gone);
         g_hash_table_iter_next(&each, &stem, &file);) {
        g_hash_table_insert(renamed, file, g_hash_table_lookup(come, stem));
    }
    /* ./old and ./new are one program, so their functions belong together. */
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

static Entry *find_entry(Inquiry *q, GHashTable *entries, Function key)
{
    Position place;
    /* Its whole name has its line and its folder, which an edit moves. */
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
        g_ptr_array_add(q->entries, entry);
    }
    entry->function.is_own |= key.is_own;
    return entry;
}

static guint hash_loner(const void *key)
{
    const Loner *loner = key;

    return loner->function.instructions * 31 + loner->function.shape;
}

static gboolean are_same_code(const void *first, const void *second)
{
    const Loner *a = first, *b = second;

    return a->function.file == b->function.file &&
           a->function.instructions == b->function.instructions &&
           a->function.shape == b->function.shape && a->caller == b->caller;
}

static GArray *list_loners(const Inquiry *q, int side)
{
    const Measurement *run = run_of(q, side, 0);
    bool have_shapes = profile_has(run, CODE) &&
                       profile_has(run_of(q, !side, 0), CODE);
    g_autofree const char **callers = g_new0(const char *,
                                             run->functions->len + 1);
    GArray *loners = g_array_new(false, false, sizeof(Loner));

    if (!have_shapes) {
        FOR_EACH_ARC(arc, run) {
            callers[arc->callee] = arc->caller == NO_INDEX ? NULL :
                entry_of(q, side, 0, arc->caller)->function.name;
        }
    }
    for (uint32_t i = 0; i < run->functions->len; i++) {
        const Entry *entry = entry_of(q, side, 0, i);
        Loner loner = {
            g_array_index(run->functions, Function, i), callers[i], i
        };

        loner.function.file = entry->function.file;
        loner.function.shape *= have_shapes;
        if (!entry->has_run[!side] && (loner.function.shape || loner.caller)) {
            g_array_append_val(loners, loner);
        }
    }
    return loners;
}

/* A function that has gone, and a new one that ran the very same code */
static void pair_renamed(Inquiry *q)
{
    g_autoptr(GArray) gone = list_loners(q, BASE), come = list_loners(q, NEW);
    g_autoptr(GHashTable) by_code = g_hash_table_new(hash_loner, are_same_code);
    g_autoptr(GHashTable) heirs = g_hash_table_new(NULL, NULL);

    FOR_EACH(Loner, loner, come) {
        g_hash_table_add(by_code, loner);
    }
    FOR_EACH(Loner, loner, gone) {
        Loner *same = g_hash_table_lookup(by_code, loner);
        Entry *old = entry_of(q, BASE, 0, loner->index), *new;

        if (same && !same->is_taken && old->has_run[BASE]) {
            same->is_taken = true;
            new = entry_of(q, NEW, 0, same->index);
            new->has_run[BASE] = true;
            new->own.costs[BASE] += old->own.costs[BASE];
            q->moved += mean_of(q, BASE, old->own.costs[BASE]);
            old->own.costs[BASE] = 0;
            old->has_run[BASE] = false;
            g_hash_table_insert(heirs, old, new);
        }
    }
    for (size_t r = 0; g_hash_table_size(heirs) && r < q->indices[BASE]->len;
         r++) {
        Entry **index = q->indices[BASE]->pdata[r];

        for (size_t i = 0; i < run_of(q, BASE, r)->functions->len; i++) {
            index[i] = g_hash_table_lookup(heirs, index[i]) ?: index[i];
        }
    }
}

bool pairing_add_functions(Inquiry *q, const char *event)
{
    g_autoptr(GHashTable) entries = pointer_pair_table_new(NULL);
    g_autoptr(GHashTable) renamed = pair_files(q);
    bool one_is_coarse = run_of(q, BASE, 0)->is_coarse !=
                         run_of(q, NEW, 0)->is_coarse;

    FOR_EACH_RUN(q, side, r) {
        const GArray *functions = run_of(q, side, r)->functions;
        g_autofree uint64_t *costs = profile_self_costs(run_of(q, side, r),
                                                        event);
        Entry **index = g_new(Entry *, functions->len);

        g_ptr_array_add(q->indices[side], index);
        if (!costs) {
            return false;
        }
        for (size_t i = 0; i < functions->len; i++) {
            Function key = g_array_index(functions, Function, i);

            key.file = g_hash_table_lookup(renamed, key.file) ?: key.file;
            if (one_is_coarse) {
                lump_c_library(&key);
            }
            index[i] = find_entry(q, entries, key);
            index[i]->own.costs[side] += costs[i];
            index[i]->has_run[side] = true;
        }
    }
    pair_renamed(q);
    return true;
}

Calls *pairing_find_calls(Inquiry *q, Entry *caller, Entry *callee, bool adds)
{
    Calls key = { caller, callee }, *calls;

    q->call_set = q->call_set ?: pointer_pair_table_new(NULL);
    calls = g_hash_table_lookup(q->call_set, &key);
    if (!calls && adds) {
        calls = g_memdup2(&key, sizeof(key));
        g_hash_table_add(q->call_set, calls);
        g_ptr_array_add(q->calls, calls);
    }
    return calls;
}

void pairing_add_calls(Inquiry *q)
{
    FOR_EACH_RUN(q, side, r) {
        FOR_EACH_ARC(arc, run_of(q, side, r)) {
            Entry *callee = entry_of(q, side, r, arc->callee);
            Entry *caller = arc->caller == NO_INDEX ? NULL :
                            entry_of(q, side, r, arc->caller);
            uint64_t cost = arc->costs.of[q->event];
            Calls *calls;

            /* Chains of calls leave out direct recursion too. */
            callee->calls[side] += caller != callee ? arc->count : 0;
            if (!caller) {
                continue;
            }
            if (cost > callee->main_callers_cost[side]) {
                callee->main_callers_cost[side] = cost;
                callee->main_caller[side] = caller;
            }
            calls = pairing_find_calls(q, caller, callee, true);
            calls->counts[side] += arc->count;
            calls->costs[side] += cost;
            calls->were_made[side] = true;
        }
    }
}
