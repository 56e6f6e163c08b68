/*
 * Recognize cost that has only moved because inlining has changed
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/hashing.h"
#include "results/profile-diff.h"

#define MAX_INLINING_DEPTH 16

/* A function that the debug data shows as inlined in @host */
typedef struct Inlined {
    const Entry *host;
    const char *name;
} Inlined;

/* Debug data names a static C++ function with no scope or parameters. */
static const char *unqualified_name(const char *name)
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

static GHashTable *list_inlined(ProfileDiff *d, int side)
{
    GHashTable *all = pointer_pair_table_new(g_free);
    Inlined last = { 0 };

    FOR_EACH_LINE(line, run_of(d, side, 0)) {
        Entry *host = entry_of(d, side, 0, line->function);
        Inlined here = { host, line->position.inlined };

        host->has_lines[side] |= !!line->position.source;
        if (here.name && !pointer_pair_equal(&here, &last)) {
            last = here;
            here.name = unqualified_name(here.name);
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

static double growth_towards(const ProfileDiff *d, const Entry *entry, int side)
{
    return (double)mean_of(d, side, entry->own.costs[side]) -
           mean_of(d, !side, entry->own.costs[!side]);
}

/* Whether the other side has inlined these @calls, which only @side makes */
static bool is_inlining(const ProfileDiff *d, const Calls *calls, int side,
                        GHashTable *inlined)
{
    const Entry *host = host_of(calls, side), *callee = calls->callee;

    if (!host || host->is_script ||
        host->function.file != callee->function.file) {
        return false;
    }
    /*
     * With no debug data, assume inlining if the callee has vanished and the
     * host has gained most of its cost.
     */
    if (!host->has_lines[!side]) {
        return !callee->has_run[!side] &&
               growth_towards(d, host, !side) >=
               0.75 * growth_towards(d, callee, side);
    }
    /* Inlined library code is put at the user's lines, and leaves no name. */
    if (callee->has_lines[side] && host->function.is_own &&
        !callee->function.is_own) {
        return true;
    }
    return g_hash_table_contains(
        inlined, &(Inlined) { host, unqualified_name(callee->function.name) });
}

void inlining_find(ProfileDiff *d)
{
    GHashTable *inlined[SIDES] = { NULL };

    for (size_t i = 0; i < d->calls->len; i++) {
        Calls *calls = d->calls->pdata[i];
        int side = calls->were_made[NEW];

        if (calls->were_made[!side]) {
            continue;
        }
        for (int each = 0; each < SIDES; each++) {
            inlined[each] = inlined[each] ?: list_inlined(d, each);
        }
        calls->is_inlining = is_inlining(d, calls, side, inlined[!side]);
    }
    g_clear_pointer(&inlined[BASE], g_hash_table_unref);
    g_clear_pointer(&inlined[NEW], g_hash_table_unref);
}

static void cancel_move(ProfileDiff *d, Part *a, Part *b, uint64_t most)
{
    Part *pair[] = { a, b };
    uint64_t amount = MIN(most, MIN(size_of(a), size_of(b)));

    if ((change_of(a) < 0) == (change_of(b) < 0)) {
        return;
    }
    d->moved += amount;
    for (size_t i = 0; i < G_N_ELEMENTS(pair); i++) {
        uint64_t step = change_of(pair[i]) < 0 ? amount : -amount;

        pair[i]->moved -= step;
        add_to_count(d->moved_out, (char *)pair[i]->function->function.name,
                     step);
    }
}

void inlining_cancel(ProfileDiff *d)
{
    for (size_t i = 0; i < d->calls->len; i++) {
        const Calls *calls = d->calls->pdata[i];
        int side = calls->were_made[NEW];

        if (calls->is_inlining &&
            (change_of(&calls->callee->own) > 0) == (side == NEW)) {
            cancel_move(d, &calls->callee->own, &host_of(calls, side)->own,
                        mean_of(d, side, calls->costs[side]));
        }
    }
}
