/*
 * Find the lines of the user's code through which a count has changed
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/hashing.h"
#include "results/profile-diff.h"

/* What is collected for a part that is listed. Costs are scaled. */
typedef struct Shown {
    Part *part;
    Entry *function;            /* whose lines the part has */
    int to;                     /* the side that has more */
    GHashTable *callers, *leaves, *makers;  /* by Entry: the growth */
    GArray *lines[SIDES];       /* that the part has */
    GArray *counts[SIDES];      /* of its calls, by line */
    GArray *all_lines[SIDES];
} Shown;

/* By the other side's number of runs, so that the two can be compared */
static uint64_t scaled(const Inquiry *q, int side, uint64_t amount)
{
    return amount * q->sides[!side]->runs->len;
}

static void add_growth(const Inquiry *q, const Shown *shown, GHashTable *table,
                       Entry *entry, int side, uint64_t cost)
{
    if (entry) {
        cost = scaled(q, side, cost);
        add_to_count(table, entry, side == shown->to ? cost : -cost);
    }
}

static Entry *find_most_grown(GHashTable *table)
{
    Entry *best = NULL, *entry;
    GHashTableIter each;
    int64_t most = 0;
    void *growth;

    for (g_hash_table_iter_init(&each, table);
         g_hash_table_iter_next(&each, (void **)&entry, &growth);) {
        if ((int64_t)growth > most ||
            (best && (int64_t)growth == most &&
             strcmp(entry->function.name, best->function.name) < 0)) {
            most = (int64_t)growth;
            best = entry;
        }
    }
    return best;
}

static void note_step(const Step *step, int side, void *q)
{
    Shown *shown = step->part->shown;

    if (shown) {
        add_growth(q, shown, shown->callers, step->caller, side, step->cost);
        add_growth(q, shown, shown->leaves, step->entry, side, step->cost);
        if (step->part->callee && side == shown->to) {
            add_growth(q, shown, shown->makers, step->maker, side, step->cost);
        }
    }
}

/* With no chains of calls, a function that is re-entered can mislead this. */
static void note_callers(const Inquiry *q)
{
    for (size_t i = 0; i < q->calls->len; i++) {
        const Calls *calls = q->calls->pdata[i];
        Shown *shown = calls->callee->own.shown;

        for (int side = 0; shown && side < SIDES; side++) {
            add_growth(q, shown, shown->callers, calls->caller, side,
                       calls->costs[side]);
        }
    }
}

static void add_line(GArray *lines, Position position, uint64_t cost)
{
    g_array_append_vals(lines, &(LineCost) { position, cost }, cost != 0);
}

/* @by_function has a GSList of Shown for each. */
static void collect_lines(const Inquiry *q, GHashTable *by_function, int side,
                          size_t r)
{
    FOR_EACH_LINE(line, run_of(q, side, r)) {
        uint64_t cost = line->costs.of[q->event];

        for (GSList *each = g_hash_table_lookup(
                 by_function, entry_of(q, side, r, line->function));
             each; each = each->next) {
            Shown *shown = each->data;

            add_line(shown->all_lines[side], line->position, r ? 0 : cost);
            if (!shown->part->callee || shown->function->is_script) {
                add_line(shown->lines[side], line->position,
                         scaled(q, side, cost));
            }
        }
    }
    FOR_EACH_ARC(arc, run_of(q, side, r)) {
        uint64_t cost = arc->costs.of[q->event];
        Entry *caller = arc->caller == NO_INDEX ? NULL :
                        entry_of(q, side, r, arc->caller);

        for (GSList *each = g_hash_table_lookup(by_function, caller); each;
             each = each->next) {
            Shown *shown = each->data;

            add_line(shown->all_lines[side], arc->position, r ? 0 : cost);
            if (shown->part->callee == entry_of(q, side, r, arc->callee)) {
                add_line(shown->lines[side], arc->position,
                         scaled(q, side, cost));
                add_line(shown->counts[side], arc->position,
                         scaled(q, side, arc->count));
            }
        }
    }
}

typedef struct Direction {
    const Inquiry *inquiry;
    uint64_t scale;
} Direction;

static int64_t moved_into(const char *inlined, void *opaque)
{
    const Direction *direction = opaque;

    return direction->scale * (uint64_t)g_hash_table_lookup(
        direction->inquiry->moved_out, inlined);
}

static int64_t change_in_calls(Inquiry *q, const Shown *shown)
{
    Entry *callee = shown->part->callee;
    const Calls *calls = pairing_find_calls(q, shown->function, callee, false);
    const uint64_t *counts = calls ? calls->counts : NULL;

    /* Those through an interpreter are counted for the callee alone. */
    if (shown->function->is_script) {
        counts = callee->multiplied_ways == 1 ? callee->calls : NULL;
    } else if (shown->function != shown->part->function) {
        counts = NULL;
    }
    return counts ? mean_of(q, NEW, counts[NEW]) -
                    mean_of(q, BASE, counts[BASE]) : 0;
}

/* Code with no symbol goes by its file. */
static const char *name_of(const Entry *entry)
{
    return !entry ? NULL : g_str_equal(entry->function.name, NO_SYMBOL)
           ? entry->function.file : entry->function.name;
}

static Change describe(Inquiry *q, Shown *shown)
{
    const Part *part = shown->part;
    int to = shown->to;
    Direction direction = {
        q, part->callee ? 0 : (to ? 1 : -1) *
           scaled(q, BASE, q->sides[BASE]->runs->len)
    };
    const Entry *caller = find_most_grown(shown->callers);
    const Entry *leaf = find_most_grown(shown->leaves);
    Change change = {
        shown->function->function.file, shown->function->function.name,
        part->costs[BASE], part->costs[NEW], change_of(part),
        .caller = name_of(caller),
        .callee = name_of(part->callee),
        .calls = part->callee ? change_in_calls(q, shown) : 0,
        .leaf = name_of(leaf == shown->function || leaf == part->callee ?
                        NULL : leaf),
        .lines = { shown->all_lines[BASE], shown->all_lines[NEW] },
    };
    /* A callee that is already running adds no cost to its calls. */
    GArray **lines = shown->lines[to]->len ? shown->lines : shown->counts;

    /* Without the other side's lines, there is no telling which one grew. */
    if (!run_of(q, !to, 0)->is_coarse || !part->costs[!to]) {
        change.position = blame_line(lines[!to], lines[to], moved_into,
                                     &direction);
    }
    return change;
}

static Shown start_showing(Part *part)
{
    Shown shown = {
        part, part->function, change_of(part) > 0,
        g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
        g_hash_table_new(NULL, NULL)
    };

    for (int side = 0; side < SIDES; side++) {
        shown.lines[side] = g_array_new(false, false, sizeof(LineCost));
        shown.counts[side] = g_array_new(false, false, sizeof(LineCost));
        shown.all_lines[side] = g_array_new(false, false, sizeof(LineCost));
    }
    return shown;
}

static void end_showing(Shown *shown)
{
    g_hash_table_unref(shown->callers);
    g_hash_table_unref(shown->leaves);
    g_hash_table_unref(shown->makers);
    for (int side = 0; side < SIDES; side++) {
        g_array_unref(shown->lines[side]);
        g_array_unref(shown->counts[side]);
    }
}

static void collect(Inquiry *q, Shown *shown, size_t count)
{
    g_autoptr(GHashTable) by_function = g_hash_table_new(NULL, NULL);
    g_autofree GSList *links = g_new0(GSList, count);

    if (q->has_chains) {
        chains_walk(q, note_step, q);
    } else {
        note_callers(q);
    }
    for (size_t i = 0; i < count; i++) {
        shown[i].function = find_most_grown(shown[i].makers) ?:
                            shown[i].function;
        links[i] = (GSList) {
            &shown[i], g_hash_table_lookup(by_function, shown[i].function)
        };
        g_hash_table_insert(by_function, shown[i].function, &links[i]);
    }
    FOR_EACH_RUN(q, side, r) {
        collect_lines(q, by_function, side, r);
    }
}

static int largest_first(const void *first, const void *second)
{
    const Part *a = *(Part **)first, *b = *(Part **)second;

    return ORDER(size_of(b), size_of(a)) ?:
           strcmp(a->function->function.file, b->function->function.file) ?:
           strcmp(a->function->function.name, b->function->function.name) ?:
           strcmp(a->callee ? a->callee->function.name : "",
                  b->callee ? b->callee->function.name : "");
}

static void list_changes(Inquiry *q, const GPtrArray *parts, Blame *blame,
                         size_t limit)
{
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    g_autofree Shown *shown = NULL;
    __int128 total = 0;
    size_t count;

    for (size_t i = 0; i < parts->len; i++) {
        total += change_of(parts->pdata[i]);
        if (size_of(parts->pdata[i])) {
            g_ptr_array_add(changed, parts->pdata[i]);
        }
    }
    g_ptr_array_sort(changed, largest_first);
    count = MIN(limit, changed->len);
    shown = g_new(Shown, count);
    for (size_t i = 0; i < count; i++) {
        shown[i] = start_showing(changed->pdata[i]);
        shown[i].part->shown = &shown[i];
    }
    if (count) {
        collect(q, shown, count);
    }
    for (int is_against = 0; is_against < 2; is_against++) {
        for (size_t i = 0; i < count; i++) {
            if ((!shown[i].to != (total < 0)) == is_against) {
                Change change = describe(q, &shown[i]);

                g_array_append_val(blame->changes, change);
                end_showing(&shown[i]);
            }
        }
    }
    blame->left_out = changed->len - count;
    blame->moved = q->moved;
}

/* Every part, with the mean of each side's runs */
static GPtrArray *take_means(const Inquiry *q)
{
    GPtrArray *parts = g_ptr_array_copy(q->call_parts, NULL, NULL);

    g_ptr_array_set_free_func(parts, NULL);
    for (size_t i = 0; i < q->entries->len; i++) {
        g_ptr_array_add(parts, &((Entry *)q->entries->pdata[i])->own);
    }
    for (size_t i = 0; i < parts->len; i++) {
        Part *part = parts->pdata[i];

        part->costs[BASE] = mean_of(q, BASE, part->costs[BASE]);
        part->costs[NEW] = mean_of(q, NEW, part->costs[NEW]);
    }
    return parts;
}

static bool both_have(const Inquiry *q, ProfileTable table)
{
    return profile_has(run_of(q, BASE, 0), table) &&
           profile_has(run_of(q, NEW, 0), table);
}

bool blame_functions(Blame *blame, const Benchmark *base, const Benchmark *new,
                     const char *event, const BlameOptions *options)
{
    g_autoptr(GHashTable) moved_out = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) calls = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) call_parts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) old_indices = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) new_indices = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) parts = NULL;
    Inquiry q = {
        { base, new }, event_index(event), .entries = entries,
        .indices = { old_indices, new_indices }, .calls = calls,
        .call_parts = call_parts, .moved_out = moved_out
    };

    if (!pairing_add_functions(&q, event)) {
        return false;
    }
    *blame = (Blame) { event, g_array_new(false, false, sizeof(Change)) };
    if (both_have(&q, ARCS)) {
        pairing_add_calls(&q);
        inlining_find(&q);
    }
    q.has_chains = both_have(&q, CONTEXTS);
    q.leads_with_own = q.has_chains && !options->is_flat;
    if (q.leads_with_own) {
        chains_charge(&q);
    }
    parts = take_means(&q);
    inlining_cancel(&q);
    list_changes(&q, parts, blame, options->limit);
    g_clear_pointer(&q.call_set, g_hash_table_unref);
    return true;
}
