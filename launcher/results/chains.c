/*
 * Charge each cost to the user's function that is responsible for it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * A cost normally goes to the innermost of the user's functions in its chain of
 * calls. But a function that merely runs more often has not changed, so its
 * cost goes to the function that now makes more calls. Both sides are divided
 * by the same rules, so each part is a measured count and not an estimate.
 */

#include "results/profile-diff.h"

/* The share of a change that the number of calls must explain */
#define MOSTLY 0.5

static Part *part_of_calls(ProfileDiff *d, Entry *caller, Entry *callee)
{
    Calls *calls = pairing_find_calls(d, caller, callee, true);

    if (!calls->part) {
        calls->part = g_memdup2(&(Part) { caller, callee }, sizeof(Part));
        g_ptr_array_add(d->call_parts, calls->part);
    }
    return calls->part;
}

static bool is_inlined_elsewhere(ProfileDiff *d, const Step *above,
                                 Entry *entry)
{
    const Calls *calls = above->is_in_owner ?
        pairing_find_calls(d, above->entry, entry, false) : NULL;

    return calls && calls->is_inlining;
}

/* Enters a function that isn't the user's. @step starts as a copy of @above. */
static void step_into_library(ProfileDiff *d, Step *step, const Step *above)
{
    step->is_in_owner = is_inlined_elsewhere(d, above, step->entry);
    /*
     * All of a script's cost is in its interpreter, so don't split it by call.
     */
    if (above->is_in_owner && !step->is_in_owner && !above->is_carried &&
        !above->owner->is_script) {
        step->part = part_of_calls(d, above->owner, step->entry);
        step->maker = above->direct;
    }
}

/*
 * Enters one of the user's functions. Returns the edge to it from the previous
 * owner, or NULL if the other side has inlined the call.
 */
static Calls *step_into_own(ProfileDiff *d, Step *step, const Step *above)
{
    Entry *entry = step->entry;
    bool is_inlined = is_inlined_elsewhere(d, above, entry);
    Calls *edge = is_inlined ? NULL
                       : pairing_find_calls(d, above->owner, entry, true);

    step->is_in_owner = true;
    step->owner = is_inlined ? above->owner : entry;
    step->direct = entry;
    if (above->is_carried && (is_inlined || edge->is_multiplied)) {
        return edge;
    }
    step->is_carried = edge && edge->is_origin;
    if (!step->is_carried) {
        step->part = &entry->own;
        step->caller = above->direct == entry ? above->caller : above->direct;
    } else if (above->is_carried || above->is_in_owner ||
               above->owner->is_script) {
        step->part = part_of_calls(d, above->owner, entry);
        step->maker = above->direct;
    }
    return edge;
}

static Calls *take_step(ProfileDiff *d, Step *step, const Step *above,
                        Entry *entry)
{
    bool is_own = d->charges_user_code && entry->function.is_own;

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
        return step_into_own(d, step, above);
    }
    step_into_library(d, step, above);
    return NULL;
}

typedef struct Visit {
    Step step;
    uint32_t parent;
    Calls *edge;
} Visit;

static GArray *walk_run(ProfileDiff *d, int side, size_t r)
{
    const char *others = g_intern_static_string(OTHER_CALLS);
    GArray *visits = g_array_new(false, false, sizeof(Visit));

    FOR_EACH_CONTEXT(context, run_of(d, side, r)) {
        Entry *entry = entry_of(d, side, r, context->function);
        Visit visit = { .parent = context->parent };
        Step none = { 0 };
        const Step *above = context->parent == NO_INDEX ? &none :
            &g_array_index(visits, Visit, context->parent).step;

        /* [other calls] merges unknown chains, so no caller is charged. */
        if (entry->function.name == others) {
            visit.step = (Step) { entry, &entry->own };
        } else {
            visit.edge = take_step(d, &visit.step, above, entry);
        }
        visit.step.cost = context->costs.of[d->event];
        g_array_append_val(visits, visit);
    }
    return visits;
}

void chains_walk(ProfileDiff *d, StepFn *visit, void *opaque)
{
    FOR_EACH_RUN(d, side, r) {
        g_autoptr(GArray) visits = walk_run(d, side, r);

        FOR_EACH(Visit, each, visits) {
            visit(&each->step, side, opaque);
        }
    }
}

static void add_inclusive_costs(ProfileDiff *d, int side, size_t r)
{
    g_autoptr(GArray) visits = walk_run(d, side, r);
    Visit *all = (Visit *)visits->data;

    for (size_t i = visits->len; i--;) {
        if (all[i].edge) {
            all[i].edge->costs_under[side] += all[i].step.cost;
            all[i].edge->callee->costs_under[side] += all[i].step.cost;
        }
        if (all[i].parent != NO_INDEX) {
            all[all[i].parent].step.cost += all[i].step.cost;
        }
    }
}

/*
 * Whether side @to makes more calls, and the extra calls account for most of
 * its extra cost
 */
static bool count_explains_growth(const double costs[SIDES],
                                  const double counts[SIDES], int to)
{
    double growth = costs[to] - costs[!to];

    return growth > 0 && counts[to] > counts[!to] &&
           (!counts[!to] ||
            costs[!to] * (counts[to] / counts[!to] - 1) >= MOSTLY * growth);
}

/*
 * Calls through an interpreter are counted only in the callee's total. Estimate
 * this edge's share of them from its share of the cost, and assume that the
 * whole change in the total is on this edge.
 */
static void estimate_counts(const ProfileDiff *d, const Calls *edge,
                            double counts[SIDES])
{
    const Entry *callee = edge->callee;
    double all[SIDES];
    int from;

    for (int side = 0; side < SIDES; side++) {
        all[side] = (double)callee->calls[side] / d->sides[side]->runs->len;
    }
    from = all[NEW] < all[BASE];
    counts[from] = all[from] * edge->costs_under[from] /
                   MAX(callee->costs_under[from], 1);
    counts[!from] = counts[from] + all[!from] - all[from];
}

static void classify_edge(const ProfileDiff *d, Calls *edge)
{
    double costs[SIDES], counts[SIDES], callers[SIDES], expected;
    bool is_direct = true;
    int to;

    for (int side = 0; side < SIDES; side++) {
        double runs = d->sides[side]->runs->len;

        is_direct &= edge->were_made[side] || !edge->costs_under[side];
        costs[side] = edge->costs_under[side] / runs;
        counts[side] = edge->counts[side] / runs;
        /* A caller that was entered before the region has a count of 0. */
        callers[side] = MAX(edge->caller->calls[side] / runs,
                            edge->caller->has_run[side]);
    }
    if (!is_direct) {
        estimate_counts(d, edge, counts);
    }
    to = counts[NEW] > counts[BASE];
    edge->is_multiplied = count_explains_growth(costs, counts, to);
    edge->callee->multiplied_edges += edge->is_multiplied;
    expected = counts[!to] * callers[to] / callers[!to];
    edge->is_origin = edge->is_multiplied && edge->caller != edge->callee &&
                     counts[to] - expected >=
                     MOSTLY * (counts[to] - counts[!to]);
}

static void charge_step(const Step *step, int side, void *unused)
{
    step->entry->own.costs[side] -= step->cost;
    step->part->costs[side] += step->cost;
}

void chains_charge(ProfileDiff *d)
{
    FOR_EACH_RUN(d, side, r) {
        add_inclusive_costs(d, side, r);
    }
    for (size_t i = 0; i < d->calls->len; i++) {
        classify_edge(d, d->calls->pdata[i]);
    }
    chains_walk(d, charge_step, NULL);
}
