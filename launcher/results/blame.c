/*
 * Find the lines of the user's code through which a count has changed
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/hashing.h"
#include "results/profile-diff.h"

/* The evidence for a part that is listed. Its costs come from scaled(). */
typedef struct Details {
    Part *part;
    Entry *function;            /* the function whose lines are searched */
    int to;                     /* the side with the higher cost */
    GHashTable *callers, *leaves, *makers;  /* growth, by Entry */
    GArray *lines[SIDES];       /* the part's costs, by line */
    GArray *counts[SIDES];      /* the number of its calls, by line */
    GArray *all_lines[SIDES];   /* all the function's costs, in the first run */
} Details;

/*
 * Multiplies a side's sum by the other side's number of runs, so that the two
 * sums can be compared without rounding.
 */
static uint64_t scaled(const ProfileDiff *d, int side, uint64_t amount)
{
    return amount * d->sides[!side]->runs->len;
}

static void add_growth(const ProfileDiff *d, const Details *details,
                       GHashTable *table, Entry *entry, int side, uint64_t cost)
{
    if (entry) {
        cost = scaled(d, side, cost);
        add_to_count(table, entry, side == details->to ? cost : -cost);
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

static void record_step(const Step *step, int side, void *d)
{
    Details *details = step->part->details;

    if (details) {
        add_growth(d, details, details->callers, step->caller, side,
                   step->cost);
        add_growth(d, details, details->leaves, step->entry, side, step->cost);
        if (step->part->callee && side == details->to) {
            add_growth(d, details, details->makers, step->maker, side,
                       step->cost);
        }
    }
}

/*
 * Finds callers when there are no chains of calls. A function that is
 * re-entered can mislead this.
 */
static void record_callers(const ProfileDiff *d)
{
    for (size_t i = 0; i < d->calls->len; i++) {
        const Calls *calls = d->calls->pdata[i];
        Details *details = calls->callee->own.details;

        for (int side = 0; details && side < SIDES; side++) {
            add_growth(d, details, details->callers, calls->caller, side,
                       calls->costs[side]);
        }
    }
}

static void add_line(GArray *lines, Position position, uint64_t cost)
{
    g_array_append_vals(lines, &(LineCost) { position, cost }, cost != 0);
}

/* @by_function maps an Entry to a GSList of its Details. */
static void collect_lines(const ProfileDiff *d, GHashTable *by_function,
                          int side, size_t r)
{
    FOR_EACH_LINE(line, run_of(d, side, r)) {
        uint64_t cost = line->costs.of[d->event];

        for (GSList *each = g_hash_table_lookup(
                 by_function, entry_of(d, side, r, line->function));
             each; each = each->next) {
            Details *details = each->data;

            add_line(details->all_lines[side], line->position, r ? 0 : cost);
            if (!details->part->callee || details->function->is_script) {
                add_line(details->lines[side], line->position,
                         scaled(d, side, cost));
            }
        }
    }
    FOR_EACH_ARC(arc, run_of(d, side, r)) {
        uint64_t cost = arc->costs.of[d->event];
        Entry *caller = arc->caller == NO_INDEX ? NULL :
                        entry_of(d, side, r, arc->caller);

        for (GSList *each = g_hash_table_lookup(by_function, caller); each;
             each = each->next) {
            Details *details = each->data;

            add_line(details->all_lines[side], arc->position, r ? 0 : cost);
            if (details->part->callee == entry_of(d, side, r, arc->callee)) {
                add_line(details->lines[side], arc->position,
                         scaled(d, side, cost));
                add_line(details->counts[side], arc->position,
                         scaled(d, side, arc->count));
            }
        }
    }
}

typedef struct MovedLookup {
    const ProfileDiff *diff;
    uint64_t scale;
} MovedLookup;

static int64_t moved_cost(const char *inlined, void *opaque)
{
    const MovedLookup *lookup = opaque;

    return lookup->scale * (uint64_t)g_hash_table_lookup(
        lookup->diff->moved_out, inlined);
}

static int64_t change_in_calls(ProfileDiff *d, const Details *details)
{
    Entry *callee = details->part->callee;
    const Calls *calls = pairing_find_calls(d, details->function, callee,
                                            false);
    const uint64_t *counts = calls ? calls->counts : NULL;

    /*
     * Calls through an interpreter are counted only in the callee's total. Use
     * that if just one caller has changed how often it calls.
     */
    if (details->function->is_script) {
        counts = callee->multiplied_edges == 1 ? callee->calls : NULL;
    } else if (details->function != details->part->function) {
        counts = NULL;
    }
    return counts ? mean_of(d, NEW, counts[NEW]) -
                    mean_of(d, BASE, counts[BASE]) : 0;
}

/* Code with no symbol is named after its file. */
static const char *name_of(const Entry *entry)
{
    return !entry ? NULL : g_str_equal(entry->function.name, NO_SYMBOL)
           ? entry->function.file : entry->function.name;
}

static Change make_change(ProfileDiff *d, Details *details)
{
    const Part *part = details->part;
    int to = details->to;
    MovedLookup lookup = {
        d, part->callee ? 0 : (to ? 1 : -1) *
           scaled(d, BASE, d->sides[BASE]->runs->len)
    };
    const Entry *caller = find_most_grown(details->callers);
    const Entry *leaf = find_most_grown(details->leaves);
    Change change = {
        details->function->function.file, details->function->function.name,
        part->costs[BASE], part->costs[NEW], change_of(part),
        .caller = name_of(caller),
        .callee = name_of(part->callee),
        .calls = part->callee ? change_in_calls(d, details) : 0,
        .leaf = name_of(leaf == details->function || leaf == part->callee ?
                        NULL : leaf),
        .lines = { details->all_lines[BASE], details->all_lines[NEW] },
    };
    /* Recursive calls carry no cost, so fall back on how many there are. */
    GArray **lines = details->lines[to]->len ? details->lines : details->counts;

    /* Without the other side's lines, there is no telling which one grew. */
    if (!run_of(d, !to, 0)->is_coarse || !part->costs[!to]) {
        change.position = blame_line(lines[!to], lines[to], moved_cost,
                                     &lookup);
    }
    return change;
}

static Details details_new(Part *part)
{
    Details details = {
        part, part->function, change_of(part) > 0,
        g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
        g_hash_table_new(NULL, NULL)
    };

    for (int side = 0; side < SIDES; side++) {
        details.lines[side] = g_array_new(false, false, sizeof(LineCost));
        details.counts[side] = g_array_new(false, false, sizeof(LineCost));
        details.all_lines[side] = g_array_new(false, false, sizeof(LineCost));
    }
    return details;
}

static void details_clear(Details *details)
{
    g_hash_table_unref(details->callers);
    g_hash_table_unref(details->leaves);
    g_hash_table_unref(details->makers);
    for (int side = 0; side < SIDES; side++) {
        g_array_unref(details->lines[side]);
        g_array_unref(details->counts[side]);
    }
}

static void collect_details(ProfileDiff *d, Details *details, size_t count)
{
    g_autoptr(GHashTable) by_function = g_hash_table_new(NULL, NULL);
    g_autofree GSList *links = g_new0(GSList, count);

    if (d->has_chains) {
        chains_walk(d, record_step, d);
    } else {
        record_callers(d);
    }
    for (size_t i = 0; i < count; i++) {
        details[i].function = find_most_grown(details[i].makers) ?:
                              details[i].function;
        links[i] = (GSList) {
            &details[i], g_hash_table_lookup(by_function, details[i].function)
        };
        g_hash_table_insert(by_function, details[i].function, &links[i]);
    }
    FOR_EACH_RUN(d, side, r) {
        collect_lines(d, by_function, side, r);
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

static void list_changes(ProfileDiff *d, const GPtrArray *parts, Blame *blame,
                         size_t limit)
{
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    g_autofree Details *details = NULL;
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
    details = g_new(Details, count);
    for (size_t i = 0; i < count; i++) {
        details[i] = details_new(changed->pdata[i]);
        details[i].part->details = &details[i];
    }
    if (count) {
        collect_details(d, details, count);
    }
    for (int is_against = 0; is_against < 2; is_against++) {
        for (size_t i = 0; i < count; i++) {
            if ((!details[i].to != (total < 0)) == is_against) {
                Change change = make_change(d, &details[i]);

                g_array_append_val(blame->changes, change);
                details_clear(&details[i]);
            }
        }
    }
    blame->left_out = changed->len - count;
    blame->moved = d->moved;
}

/* Turns each part's sums into means, and returns all the parts. */
static GPtrArray *take_means(const ProfileDiff *d)
{
    GPtrArray *parts = g_ptr_array_copy(d->call_parts, NULL, NULL);

    g_ptr_array_set_free_func(parts, NULL);
    for (size_t i = 0; i < d->entries->len; i++) {
        g_ptr_array_add(parts, &((Entry *)d->entries->pdata[i])->own);
    }
    for (size_t i = 0; i < parts->len; i++) {
        Part *part = parts->pdata[i];

        part->costs[BASE] = mean_of(d, BASE, part->costs[BASE]);
        part->costs[NEW] = mean_of(d, NEW, part->costs[NEW]);
    }
    return parts;
}

static bool both_have(const ProfileDiff *d, ProfileTable table)
{
    return profile_has(run_of(d, BASE, 0), table) &&
           profile_has(run_of(d, NEW, 0), table);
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
    ProfileDiff d = {
        { base, new }, event_index(event), .entries = entries,
        .indices = { old_indices, new_indices }, .calls = calls,
        .call_parts = call_parts, .moved_out = moved_out
    };

    if (!pairing_add_functions(&d, event)) {
        return false;
    }
    *blame = (Blame) { event, g_array_new(false, false, sizeof(Change)) };
    if (both_have(&d, ARCS)) {
        pairing_add_calls(&d);
        inlining_find(&d);
    }
    d.has_chains = both_have(&d, CONTEXTS);
    d.charges_user_code = d.has_chains && !options->is_flat;
    if (d.charges_user_code) {
        chains_charge(&d);
    }
    parts = take_means(&d);
    inlining_cancel(&d);
    list_changes(&d, parts, blame, options->limit);
    g_clear_pointer(&d.call_set, g_hash_table_unref);
    return true;
}
