/*
 * Tell cost that a compiler has moved by inlining from a change
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/hashing.h"
#include "results/profile-diff.h"

#define MAX_INLINING_DEPTH 16

/* A function that is inlined in another, by the debug data */
typedef struct Inlined {
    const Entry *host;
    const char *name;
} Inlined;

/* Debug data names a static C++ function with no scope or parameters. */
static const char *last_word(const char *name)
{
    g_autofree char *word = NULL;
    const char *end, *start;

    if (!strpbrk(name, "(<:")) {
        return name;
    }
    start = g_strrstr(name, "(anonymous namespace)::");
    start = start ? strchr(start, ':') : name;
    end = start + strcspn(start, "(<");
    for (start = end; start > name && !strchr(": ", start[-1]);) {
        start--;
    }
    word = g_strndup(start, end - start);
    return g_intern_string(word);
}

static GHashTable *list_inlined(Inquiry *q, int side)
{
    GHashTable *all = pointer_pair_table_new(g_free);
    Inlined last = { 0 };

    FOR_EACH_LINE(line, run_of(q, side, 0)) {
        Entry *host = entry_of(q, side, 0, line->function);
        Inlined here = { host, line->position.inlined };

        host->has_lines[side] |= !!line->position.source;
        if (here.name && !pointer_pair_equal(&here, &last)) {
            last = here;
            here.name = last_word(here.name);
            g_hash_table_add(all, g_memdup2(&here, sizeof(here)));
        }
    }
    return all;
}

/* The function that would have the callee's code on the other side */
static Entry *host_of(const Calls *calls, int side)
{
    Entry *host = calls->caller;

    for (int n = 0; n < MAX_INLINING_DEPTH && host && !host->has_run[!side];
         n++) {
        host = host->main_caller[side];
    }
    return host;
}

static double growth_towards(const Inquiry *q, const Entry *entry, int side)
{
    return (double)mean_of(q, side, entry->own.costs[side]) -
           mean_of(q, !side, entry->own.costs[!side]);
}

/* For calls that only @side makes */
static bool is_inlining(const Inquiry *q, const Calls *calls, int side,
                        GHashTable *inlined)
{
    const Entry *host = host_of(calls, side), *callee = calls->callee;

    if (!host || host->is_script ||
        host->function.file != callee->function.file) {
        return false;
    }
    /* With no debug data, it must have gone, and its caller have its cost. */
    if (!host->has_lines[!side]) {
        return !callee->has_run[!side] &&
               growth_towards(q, host, !side) >=
               0.75 * growth_towards(q, callee, side);
    }
    /* A library's inlined code has the user's lines, and so no name. */
    if (callee->has_lines[side] && host->function.is_own &&
        !callee->function.is_own) {
        return true;
    }
    return g_hash_table_contains(
        inlined, &(Inlined) { host, last_word(callee->function.name) });
}

void inlining_find(Inquiry *q)
{
    GHashTable *inlined[SIDES] = { NULL };

    for (size_t i = 0; i < q->calls->len; i++) {
        Calls *calls = q->calls->pdata[i];
        int side = calls->were_made[NEW];

        if (calls->were_made[!side]) {
            continue;
        }
        for (int each = 0; each < SIDES; each++) {
            inlined[each] = inlined[each] ?: list_inlined(q, each);
        }
        calls->is_inlining = is_inlining(q, calls, side, inlined[!side]);
    }
    g_clear_pointer(&inlined[BASE], g_hash_table_unref);
    g_clear_pointer(&inlined[NEW], g_hash_table_unref);
}

static void cancel(Inquiry *q, Part *a, Part *b, uint64_t most)
{
    Part *pair[] = { a, b };
    uint64_t amount = MIN(most, MIN(size_of(a), size_of(b)));

    if ((change_of(a) < 0) == (change_of(b) < 0)) {
        return;
    }
    q->moved += amount;
    for (size_t i = 0; i < G_N_ELEMENTS(pair); i++) {
        uint64_t step = change_of(pair[i]) < 0 ? amount : -amount;

        pair[i]->moved -= step;
        add_to_count(q->moved_out, (char *)pair[i]->function->function.name,
                     step);
    }
}

void inlining_cancel(Inquiry *q)
{
    for (size_t i = 0; i < q->calls->len; i++) {
        const Calls *calls = q->calls->pdata[i];
        int side = calls->were_made[NEW];

        if (calls->is_inlining &&
            (change_of(&calls->callee->own) > 0) == (side == NEW)) {
            cancel(q, &calls->callee->own, &host_of(calls, side)->own,
                   mean_of(q, side, calls->costs[side]));
        }
    }
}
