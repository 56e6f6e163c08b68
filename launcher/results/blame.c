/*
 * Find the functions, lines and callers through which a count has changed
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/blame-line.h"
#include "results/blame.h"
#include "results/counts.h"
#include "results/text.h"

/* Opposite changes that are this close, in percent, are one that has moved. */
#define MOVE_TOLERANCE 1
#define MAX_INLINING_DEPTH 16

enum { BASE, NEW, SIDES };

typedef struct Entry {
    Function function;
    uint64_t costs[SIDES];
    int64_t change;
    struct Entry *main_caller[SIDES];
    uint64_t main_callers_cost[SIDES];
    bool has_run[SIDES];
    struct Shown *shown;
} Entry;

typedef struct Calls {
    Entry *caller, *callee;
    uint64_t costs[SIDES];
    bool were_made[SIDES];
} Calls;

typedef struct Shown {
    GArray *lines[SIDES];
    int64_t callers_growth;
    Entry *caller;
} Shown;

typedef struct Inquiry {
    const Benchmark *sides[SIDES];
    int event;
    GHashTable *by_function;
    GPtrArray *entries;
    GPtrArray *indices[SIDES];  /* for each run, its functions' entries */
    GHashTable *call_set;
    GPtrArray *calls;
    GHashTable *moved_out;      /* by a function's name: how much */
    uint64_t moved;
} Inquiry;

#define FOR_EACH_RUN(q, side, r) \
    for (int side = 0; side < SIDES; side++) \
        for (size_t r = 0; r < (q)->sides[side]->runs->len; r++)

static Measurement *run_of(const Inquiry *q, int side, size_t r)
{
    return q->sides[side]->runs->pdata[r];
}

static Entry *entry_of(const Inquiry *q, int side, size_t r, uint32_t function)
{
    return ((Entry **)q->indices[side]->pdata[r])[function];
}

static uint64_t mean(const Inquiry *q, int side, uint64_t sum)
{
    size_t runs = q->sides[side]->runs->len;

    return (sum + runs / 2) / runs;
}

static const char *program_of(const Benchmark *benchmark)
{
    return g_intern_string(benchmark->command->len
                           ? basename(benchmark->command->pdata[0]) : "");
}

static bool has_file(const Benchmark *benchmark, const char *file)
{
    FOR_EACH(Function, function, benchmark_first_run(benchmark)->functions) {
        if (function->file == file) {
            return true;
        }
    }
    return false;
}

/* The first release could name few functions of the C library. */
static void lump_c_library(Function *function)
{
    if (g_str_has_prefix(function->file, "libc.so") ||
        g_str_has_prefix(function->file, "libm.so") ||
        g_str_has_prefix(function->file, "ld-linux") ||
        g_str_has_prefix(function->file, "ld64.so")) {
        function->name = g_intern_static_string("[all functions]");
    }
}

static bool add_functions(Inquiry *q, const char *event)
{
    const char *old = program_of(q->sides[BASE]);
    const char *new = program_of(q->sides[NEW]);
    /* ./old and ./new are one program, so their functions belong together. */
    bool is_renamed = !has_file(q->sides[NEW], old) &&
                      !has_file(q->sides[BASE], new);
    bool spans_releases = profile_has(run_of(q, BASE, 0), LINES) !=
                          profile_has(run_of(q, NEW, 0), LINES);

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

            key.file = is_renamed && key.file == old ? new : key.file;
            if (spans_releases) {
                lump_c_library(&key);
            }
            index[i] = g_hash_table_lookup(q->by_function, &key);
            if (!index[i]) {
                index[i] = g_memdup2(&(Entry) { key }, sizeof(Entry));
                g_hash_table_add(q->by_function, index[i]);
                g_ptr_array_add(q->entries, index[i]);
            }
            index[i]->costs[side] += costs[i];
            index[i]->has_run[side] = true;
        }
    }
    for (size_t i = 0; i < q->entries->len; i++) {
        Entry *entry = q->entries->pdata[i];

        entry->costs[BASE] = mean(q, BASE, entry->costs[BASE]);
        entry->costs[NEW] = mean(q, NEW, entry->costs[NEW]);
        entry->change = entry->costs[NEW] - entry->costs[BASE];
    }
    return true;
}

static guint hash_calls(const void *key)
{
    const Calls *calls = key;

    return (uintptr_t)calls->caller * 65599 + (uintptr_t)calls->callee;
}

static gboolean are_same_calls(const void *a, const void *b)
{
    return !memcmp(a, b, offsetof(Calls, costs));
}

static void add_arc(Inquiry *q, int side, Entry *caller, Entry *callee,
                    uint64_t cost)
{
    Calls key = { caller, callee }, *calls;

    if (cost > callee->main_callers_cost[side]) {
        callee->main_callers_cost[side] = cost;
        callee->main_caller[side] = caller;
    }
    if (!callee->change) {
        return;
    }
    calls = g_hash_table_lookup(q->call_set, &key);
    if (!calls) {
        calls = g_memdup2(&key, sizeof(key));
        g_hash_table_add(q->call_set, calls);
        g_ptr_array_add(q->calls, calls);
    }
    calls->costs[side] += cost;
    calls->were_made[side] = true;
}

static void add_arcs(Inquiry *q)
{
    if (!profile_has(run_of(q, BASE, 0), ARCS) ||
        !profile_has(run_of(q, NEW, 0), ARCS)) {
        return;
    }
    FOR_EACH_RUN(q, side, r) {
        FOR_EACH_ARC(arc, run_of(q, side, r)) {
            if (arc->caller != NO_INDEX) {
                add_arc(q, side, entry_of(q, side, r, arc->caller),
                        entry_of(q, side, r, arc->callee),
                        arc->costs.of[q->event]);
            }
        }
    }
}

static uint64_t size_of(const Entry *entry)
{
    return entry->change < 0 ? -(uint64_t)entry->change : entry->change;
}

static void cancel(Inquiry *q, Entry *a, Entry *b, uint64_t most)
{
    Entry *pair[] = { a, b };
    uint64_t amount = MIN(most, MIN(size_of(a), size_of(b)));

    if ((a->change < 0) == (b->change < 0)) {
        return;
    }
    q->moved += amount;
    for (size_t i = 0; i < G_N_ELEMENTS(pair); i++) {
        char *name = (char *)pair[i]->function.name;
        int64_t step = pair[i]->change < 0 ? amount : -amount;

        pair[i]->change += step;
        add_to_count(q->moved_out, name, step);
    }
}

/* Where a call is made on one side only, the other may have it inlined. */
static void cancel_inlining(Inquiry *q)
{
    for (size_t i = 0; i < q->calls->len; i++) {
        const Calls *calls = q->calls->pdata[i];
        int side = calls->were_made[NEW];
        Entry *host = calls->caller;

        if (calls->were_made[!side] ||
            (calls->callee->change > 0) != (side == NEW) ||
            host->function.file != calls->callee->function.file) {
            continue;
        }
        for (int n = 0; n < MAX_INLINING_DEPTH && host && !host->has_run[!side];
             n++) {
            host = host->main_caller[side];
        }
        if (host) {
            cancel(q, calls->callee, host, mean(q, side, calls->costs[side]));
        }
    }
}

static int largest_first(const void *first, const void *second)
{
    const Entry *a = *(Entry **)first, *b = *(Entry **)second;

    return ORDER(size_of(b), size_of(a)) ?:
           strcmp(a->function.file, b->function.file) ?:
           strcmp(a->function.name, b->function.name);
}

static GPtrArray *list_changed(const GPtrArray *entries)
{
    GPtrArray *changed = g_ptr_array_new();

    for (size_t i = 0; i < entries->len; i++) {
        if (size_of(entries->pdata[i])) {
            g_ptr_array_add(changed, entries->pdata[i]);
        }
    }
    g_ptr_array_sort(changed, largest_first);
    return changed;
}

/* As when a function is renamed, or a loop goes to another */
static void cancel_opposites(Inquiry *q)
{
    g_autoptr(GPtrArray) changed = list_changed(q->entries);
    Entry **all = (Entry **)changed->pdata;

    for (size_t up = 0, down = 0;;) {
        uint64_t gain, loss;

        while (up < changed->len && all[up]->change <= 0) {
            up++;
        }
        while (down < changed->len && all[down]->change >= 0) {
            down++;
        }
        if (up == changed->len || down == changed->len) {
            return;
        }
        gain = size_of(all[up]);
        loss = size_of(all[down]);
        if (MAX(gain, loss) - MIN(gain, loss) <= gain / 100 * MOVE_TOLERANCE) {
            cancel(q, all[up++], all[down++], UINT64_MAX);
        } else {
            up += gain > loss;
            down += gain < loss;
        }
    }
}

static void find_callers(const Inquiry *q)
{
    for (size_t i = 0; i < q->calls->len; i++) {
        const Calls *calls = q->calls->pdata[i];
        Shown *shown = calls->callee->shown;
        int to = calls->callee->change > 0;
        int64_t growth = mean(q, to, calls->costs[to]) -
                         mean(q, !to, calls->costs[!to]);

        if (shown && growth > shown->callers_growth) {
            shown->callers_growth = growth;
            shown->caller = calls->caller;
        }
    }
}

/* Each side is scaled by the other's number of runs. */
static void collect_lines(const Inquiry *q)
{
    FOR_EACH_RUN(q, side, r) {
        FOR_EACH_LINE(line, run_of(q, side, r)) {
            Shown *shown = entry_of(q, side, r, line->function)->shown;
            LineCost cost = {
                line->position,
                line->costs.of[q->event] * q->sides[!side]->runs->len
            };

            if (shown && cost.cost) {
                g_array_append_val(shown->lines[side], cost);
            }
        }
    }
}

typedef struct Direction {
    const Inquiry *inquiry;
    int64_t scale;
} Direction;

static int64_t moved_into(const char *inlined, void *opaque)
{
    const Direction *direction = opaque;

    return direction->scale * (uint64_t)g_hash_table_lookup(
        direction->inquiry->moved_out, inlined);
}

static Change describe(const Inquiry *q, const Entry *entry)
{
    Shown *shown = entry->shown;
    int to = entry->change > 0;
    Direction direction = {
        q, (to ? 1 : -1) * (int64_t)q->sides[BASE]->runs->len *
           q->sides[NEW]->runs->len
    };
    /* A result of the first release has no lines to hold these against. */
    bool is_known = shown->lines[!to]->len || !entry->costs[!to];
    Change change = {
        entry->function.file, entry->function.name, entry->costs[BASE],
        entry->costs[NEW], entry->change,
        .caller = shown->caller ? shown->caller->function.name : NULL
    };

    if (is_known) {
        change.position = blame_line(shown->lines[!to], shown->lines[to],
                                     moved_into, &direction);
    }
    g_array_unref(shown->lines[BASE]);
    g_array_unref(shown->lines[NEW]);
    return change;
}

static void list_changes(const Inquiry *q, Blame *blame, size_t limit)
{
    g_autoptr(GPtrArray) changed = list_changed(q->entries);
    Entry **all = (Entry **)changed->pdata;
    size_t count = MIN(limit, changed->len);
    g_autofree Shown *shown = g_new0(Shown, count);
    __int128 total = 0;

    for (size_t i = 0; i < changed->len; i++) {
        total += all[i]->change;
    }
    for (size_t i = 0; i < count; i++) {
        all[i]->shown = &shown[i];
        shown[i].lines[BASE] = g_array_new(false, false, sizeof(LineCost));
        shown[i].lines[NEW] = g_array_new(false, false, sizeof(LineCost));
    }
    find_callers(q);
    collect_lines(q);
    for (int is_against = 0; is_against < 2; is_against++) {
        for (size_t i = 0; i < count; i++) {
            if (((all[i]->change < 0) != (total < 0)) == is_against) {
                Change change = describe(q, all[i]);

                g_array_append_val(blame->changes, change);
            }
        }
    }
    blame->left_out = changed->len - count;
    blame->moved = q->moved;
}

bool blame_functions(Blame *blame, const Benchmark *base, const Benchmark *new,
                     const char *event, size_t limit)
{
    g_autoptr(GHashTable) by_function = g_hash_table_new(function_hash,
                                                         function_equal);
    g_autoptr(GHashTable) call_set = g_hash_table_new(hash_calls,
                                                      are_same_calls);
    g_autoptr(GHashTable) moved_out = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) calls = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) old_indices = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) new_indices = g_ptr_array_new_with_free_func(g_free);
    Inquiry q = {
        { base, new }, event_index(event), by_function, entries,
        { old_indices, new_indices }, call_set, calls, moved_out
    };

    if (!add_functions(&q, event)) {
        return false;
    }
    *blame = (Blame) { event, g_array_new(false, false, sizeof(Change)) };
    add_arcs(&q);
    cancel_inlining(&q);
    cancel_opposites(&q);
    list_changes(&q, blame, limit);
    return true;
}
