/*
 * Charge each cost to the function of the user's that answers for it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * That is the innermost one in its chain of calls. But a function that only
 * runs more often has not changed, so there it is the one that now makes more
 * calls. Both sides are divided in the same way, so each part is a count.
 */

#include "results/profile-diff.h"

/* How much of a change the number of calls must explain */
#define MOSTLY 0.5

static Part *part_of_calls(Inquiry *q, Entry *caller, Entry *callee)
{
    Calls *calls = pairing_find_calls(q, caller, callee, true);

    if (!calls->part) {
        calls->part = g_memdup2(&(Part) { caller, callee }, sizeof(Part));
        g_ptr_array_add(q->call_parts, calls->part);
    }
    return calls->part;
}

static bool is_inlined_elsewhere(Inquiry *q, const Step *above, Entry *entry)
{
    const Calls *calls = above->is_in_owner ?
        pairing_find_calls(q, above->entry, entry, false) : NULL;

    return calls && calls->is_inlining;
}

/* @step starts as a copy of @above. */
static void step_into_foreign(Inquiry *q, Step *step, const Step *above)
{
    step->is_in_owner = is_inlined_elsewhere(q, above, step->entry);
    /* A script's function is all in its interpreter. */
    if (above->is_in_owner && !step->is_in_owner && !above->is_carried &&
        !above->owner->is_script) {
        step->part = part_of_calls(q, above->owner, step->entry);
        step->maker = above->direct;
    }
}

/* Returns the way from its owner to it, or NULL if that is no new call. */
static Calls *step_into_own(Inquiry *q, Step *step, const Step *above)
{
    Entry *entry = step->entry;
    bool stays = is_inlined_elsewhere(q, above, entry);
    Calls *way = stays ? NULL
                       : pairing_find_calls(q, above->owner, entry, true);

    step->is_in_owner = true;
    step->owner = stays ? above->owner : entry;
    step->direct = entry;
    if (above->is_carried && (stays || way->is_multiplied)) {
        return way;
    }
    step->is_carried = way && way->is_origin;
    if (!step->is_carried) {
        step->part = &entry->own;
        step->caller = above->direct == entry ? above->caller : above->direct;
    } else if (above->is_carried || above->is_in_owner ||
               above->owner->is_script) {
        step->part = part_of_calls(q, above->owner, entry);
        step->maker = above->direct;
    }
    return way;
}

static Calls *take_step(Inquiry *q, Step *step, const Step *above, Entry *entry)
{
    bool is_own = q->leads_with_own && entry->function.is_own;

    if (!above->owner) {
        *step = (Step) {
            entry, &entry->own, is_own ? entry : NULL, entry, above->entry,
            .is_in_owner = is_own
        };
        return NULL;
    }
    *step = *above;
    step->entry = entry;
    if (is_own) {
        return step_into_own(q, step, above);
    }
    step_into_foreign(q, step, above);
    return NULL;
}

typedef struct Visit {
    Step step;
    uint32_t parent;
    Calls *way;
} Visit;

static GArray *walk_run(Inquiry *q, int side, size_t r)
{
    const char *others = g_intern_static_string(OTHER_CALLS);
    GArray *visits = g_array_new(false, false, sizeof(Visit));

    FOR_EACH_CONTEXT(context, run_of(q, side, r)) {
        Entry *entry = entry_of(q, side, r, context->function);
        Visit visit = { .parent = context->parent };
        Step none = { 0 };
        const Step *above = context->parent == NO_INDEX ? &none :
            &g_array_index(visits, Visit, context->parent).step;

        /* Whose these costs are isn't known, so they stay their functions'. */
        if (entry->function.name == others) {
            visit.step = (Step) { entry, &entry->own };
        } else {
            visit.way = take_step(q, &visit.step, above, entry);
        }
        visit.step.cost = context->costs.of[q->event];
        g_array_append_val(visits, visit);
    }
    return visits;
}

void chains_walk(Inquiry *q, StepFn *visit, void *opaque)
{
    FOR_EACH_RUN(q, side, r) {
        g_autoptr(GArray) visits = walk_run(q, side, r);

        FOR_EACH(Visit, each, visits) {
            visit(&each->step, side, opaque);
        }
    }
}

static void add_inclusive_costs(Inquiry *q, int side, size_t r)
{
    g_autoptr(GArray) visits = walk_run(q, side, r);
    Visit *all = (Visit *)visits->data;

    for (size_t i = visits->len; i--;) {
        if (all[i].way) {
            all[i].way->costs_under[side] += all[i].step.cost;
            all[i].way->callee->costs_under[side] += all[i].step.cost;
        }
        if (all[i].parent != NO_INDEX) {
            all[all[i].parent].step.cost += all[i].step.cost;
        }
    }
}

/* The side @to has more calls. Whether they cost most of what it has more */
static bool explains(const double costs[SIDES], const double counts[SIDES],
                     int to)
{
    double growth = costs[to] - costs[!to];

    return growth > 0 && counts[to] > counts[!to] &&
           (!counts[!to] ||
            costs[!to] * (counts[to] / counts[!to] - 1) >= MOSTLY * growth);
}

/*
 * Calls through an interpreter are counted for their callee alone. So take this
 * way's share of them by its cost, and give it all of the change.
 */
static void estimate_counts(const Inquiry *q, const Calls *way,
                            double counts[SIDES])
{
    const Entry *callee = way->callee;
    double all[SIDES];
    int from;

    for (int side = 0; side < SIDES; side++) {
        all[side] = (double)callee->calls[side] / q->sides[side]->runs->len;
    }
    from = all[NEW] < all[BASE];
    counts[from] = all[from] * way->costs_under[from] /
                   MAX(callee->costs_under[from], 1);
    counts[!from] = counts[from] + all[!from] - all[from];
}

static void judge_way(const Inquiry *q, Calls *way)
{
    double costs[SIDES], counts[SIDES], callers[SIDES], expected;
    bool is_direct = true;
    int to;

    for (int side = 0; side < SIDES; side++) {
        double runs = q->sides[side]->runs->len;

        is_direct &= way->were_made[side] || !way->costs_under[side];
        costs[side] = way->costs_under[side] / runs;
        counts[side] = way->counts[side] / runs;
        /* A call from before the region has no count. */
        callers[side] = MAX(way->caller->calls[side] / runs,
                            way->caller->has_run[side]);
    }
    if (!is_direct) {
        estimate_counts(q, way, counts);
    }
    to = counts[NEW] > counts[BASE];
    way->is_multiplied = explains(costs, counts, to);
    way->callee->multiplied_ways += way->is_multiplied;
    expected = counts[!to] * callers[to] / callers[!to];
    way->is_origin = way->is_multiplied && way->caller != way->callee &&
                     counts[to] - expected >=
                     MOSTLY * (counts[to] - counts[!to]);
}

static void charge(const Step *step, int side, void *unused)
{
    step->entry->own.costs[side] -= step->cost;
    step->part->costs[side] += step->cost;
}

void chains_charge(Inquiry *q)
{
    FOR_EACH_RUN(q, side, r) {
        add_inclusive_costs(q, side, r);
    }
    for (size_t i = 0; i < q->calls->len; i++) {
        judge_way(q, q->calls->pdata[i]);
    }
    chains_walk(q, charge, NULL);
}
